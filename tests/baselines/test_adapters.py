import numpy as np
import pytest
from river import linear_model, multiclass, naive_bayes, preprocessing, tree
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.naive_bayes import GaussianNB

from cybercl import Setup, StrategySpec, Task, check_strategy
from cybercl_baselines.adapters import PartialFit, River


def rows(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=300)
    return (rng.normal(size=(300, 3)) + 2 * np.eye(3)[y]).astype(np.float32), y


def taught(learner, x, y):
    for index in range(3):
        learner.learn(Task(index, x[index::3], y[index::3]))
    return learner.predict(x, None)


def test_naive_bayes_ends_as_if_fitted_at_once_with_a_class_still_to_come():
    x, y = rows(2)
    ours = taught(PartialFit(Setup(3, 3, 0), GaussianNB(), batch_size=32), x, y)
    assert ours[:, :2] == pytest.approx(GaussianNB().fit(x, y).predict_proba(x), abs=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("estimator", [Perceptron, SGDClassifier])
def test_an_estimator_without_probabilities_keeps_its_answers(estimator, classes):
    x, y = rows(classes)
    expected = estimator(random_state=7)
    for index in range(3):
        expected.partial_fit(x[index::3].astype(float), y[index::3], classes=range(classes))
    ours = taught(PartialFit(Setup(3, classes, 7), estimator(random_state=None)), x, y)
    assert np.array_equal(ours.argmax(axis=1), expected.predict(x))


@pytest.mark.parametrize(
    ("adapter", "model"),
    [(PartialFit, SGDClassifier), (PartialFit, GaussianNB), (River, tree.HoeffdingTreeClassifier)],
)
def test_adapted_models_pass_the_checks(adapter, model, monkeypatch):
    class Adapted(adapter):
        def __init__(self, setup):
            super().__init__(setup, model())

    monkeypatch.setattr("cybercl_baselines.adapters.Adapted", Adapted, raising=False)
    spec = StrategySpec("adapted", "cybercl_baselines.adapters:Adapted", multiclass=True)
    assert check_strategy(spec) is None


def test_an_estimator_that_cannot_learn_in_steps_is_refused():
    with pytest.raises(TypeError, match="RandomForestClassifier has no partial_fit"):
        PartialFit(Setup(3, 2, 0), RandomForestClassifier())


def test_rivers_naive_bayes_agrees_with_scikit_learns():
    x, y = rows(3)
    ours = taught(River(Setup(3, 3, 0), naive_bayes.GaussianNB()), x, y)
    assert ours == pytest.approx(GaussianNB().fit(x, y).predict_proba(x), abs=0.01)


def test_river_models_with_two_classes_or_no_probabilities():
    logistic = preprocessing.StandardScaler() | linear_model.LogisticRegression()
    for classes, model in (2, logistic), (3, multiclass.OneVsOneClassifier(logistic.clone())):
        x, y = rows(classes)
        assert np.mean(taught(River(Setup(3, classes, 0), model), x, y).argmax(axis=1) == y) > 0.8
    with pytest.raises(TypeError, match="tells two classes apart"):
        River(Setup(3, 3, 0), logistic)
