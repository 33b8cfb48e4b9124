import cloudpickle
import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import LinearSVC

from cybercl import Setup, Task
from cybercl_baselines.linear_svm import LinearSvm


def rows(classes, width, density, count=600):
    rng = np.random.default_rng(0)
    x = (rng.random((count, width)) < density).astype(np.float32)
    return x, (x @ rng.normal(size=(width, classes)) + rng.normal(size=(count, classes))).argmax(1)


def taught(x, y, **settings):
    svm = LinearSvm(Setup(x.shape[1], y.max() + 1, 0), **settings)
    for index, part in enumerate(np.split(np.arange(len(y)), [400, 401, 500])):
        svm.learn(Task(index, x[part], y[part]))
    return svm


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("width", "density"), [(20, 0.5), (300, 0.03), (300, 0.5)])
def test_it_ends_as_scikit_learns_svm_on_all_rows(classes, width, density):
    x, y = rows(classes, width, density)
    expected = LinearSVC(C=0.1, tol=1e-9, max_iter=100_000).fit(x, y)
    svm = taught(x, y)
    weights = np.column_stack([expected.coef_, expected.intercept_])
    assert svm.weights[-len(weights) :] == pytest.approx(weights, abs=1e-3)
    assert np.mean(svm.predict(x, None).argmax(axis=1) == expected.predict(x)) > 0.995


@pytest.mark.parametrize("update", [True, False])
def test_calibrated_it_is_scikit_learns_ensemble(update):
    x, y = rows(2, 100, 0.05)
    seen = slice(None if update else 400)
    expected = CalibratedClassifierCV(LinearSVC(C=0.1)).fit(x[seen], y[seen]).predict_proba(x)
    ours = taught(x, y, calibrated=True, update=update).predict(x, None)
    assert ours == pytest.approx(expected, abs=1e-3)


def test_sparse_rows_are_kept_sparse():
    x, y = rows(2, 1000, 0.02)
    assert len(cloudpickle.dumps(taught(x, y))) < x.nbytes / 10
