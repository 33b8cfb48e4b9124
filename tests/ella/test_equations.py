import cloudpickle
import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.class_weight import compute_sample_weight

from cybercl import Setup, Task
from cybercl_ella.strategies import BalancedElla, BalancedStl, Ella, Stl

SETUP = Setup(n_features=4, n_classes=2, seed=0)
RIDGE = np.exp(-5)
PINNED = {"lam": np.exp(-10), "ridge": RIDGE}
METHODS = [Stl, BalancedStl, Ella, BalancedElla]


def task(index, rows=200, seed=None):
    rng = np.random.default_rng(index if seed is None else seed)
    y = (np.arange(rows) % 10 == 0).astype(int)
    x = rng.normal(size=(rows, 4)) + np.outer(y, rng.normal(size=4))
    return Task(index, x.astype(np.float32), y)


def design(task):
    return np.column_stack([task.x, np.ones(len(task.x))])


def taught(learner, tasks):
    for each in tasks:
        learner.learn(each)
    return learner


@pytest.mark.parametrize(("method", "weight"), [(BalancedStl, "balanced"), (Stl, None)])
def test_task_models_match_scikit_learn(method, weight):
    rows, ridge = task(0), 0.03
    cost = compute_sample_weight(weight, rows.y)
    linear = Ridge(alpha=200 * ridge, fit_intercept=False).fit(design(rows), 2 * rows.y - 1, cost)
    logistic = LogisticRegression(C=1 / (200 * ridge), fit_intercept=False, tol=1e-10)
    logistic.fit(design(rows), rows.y, cost)

    assert taught(method(SETUP, ridge=ridge), [rows]).theta(0) == pytest.approx(linear.coef_)
    ours = taught(method(SETUP, ridge=ridge, base="logistic"), [rows])
    assert ours.theta(0) == pytest.approx(logistic.coef_[0], abs=1e-5)
    assert ours.predict(rows.x, 0) == pytest.approx(logistic.predict_proba(design(rows)), abs=1e-5)


@pytest.mark.parametrize("base", ["linear", "logistic"])
@pytest.mark.parametrize("indices", [[0, 1, 2, 3, 4], [0, 1, 2, 3, 1, 4, 3, 0]])
def test_the_basis_minimises_equation_4(base, indices):
    lam, k = 0.01, 2
    tasks = [task(index, seed=seed) for seed, index in enumerate(indices)]
    learner = taught(BalancedElla(SETUP, k=k, lam=lam, mu=1e-3, base=base), tasks)

    def equation_4(flat):
        basis, misfit = flat.reshape(5, k), []
        for index, model in learner.models.items():
            gap = model.theta - basis @ learner.basis.codes[index]
            misfit.append(gap @ model.hessian @ gap)
        return lam * np.sum(basis**2) + np.mean(misfit)

    best = minimize(equation_4, np.zeros(5 * k), tol=1e-10).x.reshape(5, k)
    assert learner.basis.columns == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("mu", [1e-4, 0.05, 0.3])
def test_a_code_minimises_equation_3(mu):
    basis = taught(BalancedElla(SETUP, k=3, mu=mu, **PINNED), map(task, range(3))).basis
    model = taught(BalancedStl(SETUP, ridge=RIDGE), [task(7)]).models[7]

    def equation_3(parts):  # s is split into its positive and negative part, to be smooth
        gap = model.theta - basis.columns @ (parts[:3] - parts[3:])
        return mu * parts.sum() + gap @ model.hessian @ gap

    parts = minimize(equation_3, np.zeros(6), bounds=[(0, None)] * 6, tol=1e-14).x
    assert basis.encode(model) == pytest.approx(parts[:3] - parts[3:], abs=1e-4)


def test_a_column_that_no_task_uses_is_drawn_again():
    learner = taught(BalancedElla(SETUP, k=2, mu=1e3), [task(0), task(1), task(1, seed=5)])
    assert not learner.basis.codes[1].any()
    assert np.linalg.norm(learner.basis.columns[:, 1]) > 0.5


def test_with_no_more_tasks_than_columns_nothing_is_shared():
    tasks = [task(0), task(1)]
    ella = taught(BalancedElla(SETUP, k=2, mu=np.exp(-12), **PINNED), tasks)
    stl = taught(BalancedStl(SETUP, ridge=RIDGE), tasks)
    for index in 0, 1:
        assert ella.theta(index) == pytest.approx(stl.theta(index), abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("base", "tolerance"), [("linear", 1e-3), ("logistic", 0.1)])
def test_a_task_in_two_visits_gives_the_model_of_all_its_rows(method, base, tolerance):
    whole = task(0, rows=2000)
    visits = [Task(0, whole.x[part], whole.y[part]) for part in np.split(np.arange(2000), [1303])]
    once, twice = (taught(method(SETUP, base=base), tasks) for tasks in ([whole], visits))
    assert twice.theta(0) == pytest.approx(once.theta(0), abs=tolerance)


def test_classes_that_arrive_in_separate_visits_are_balanced():
    whole = task(0)
    visits = [Task(0, whole.x[whole.y == label], whole.y[whole.y == label]) for label in (0, 1)]
    once, twice = (taught(BalancedStl(SETUP), tasks) for tasks in ([whole], visits))
    assert twice.theta(0) == pytest.approx(once.theta(0))


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("base", ["linear", "logistic"])
@pytest.mark.parametrize("label", [0, 1])
def test_one_class_and_constant_columns(method, base, label):
    x = np.tile(np.float32([0, 3, 3, -1]), (20, 1))
    learner = method(SETUP, base=base)
    for index in range(4):
        learner.learn(Task(index, x, np.full(20, label)))
        assert (learner.predict(x, index).argmax(axis=1) == label).all()


def test_state_does_not_grow_with_rows():
    few, many = (taught(BalancedElla(SETUP), [task(0, rows)]) for rows in (20, 20_000))
    assert len(cloudpickle.dumps(few)) == len(cloudpickle.dumps(many))


def test_an_update_reads_no_other_task():
    learner = taught(BalancedElla(SETUP), map(task, range(10)))
    expected = taught(BalancedElla(SETUP), map(task, range(11))).theta(10)
    for index in range(10):
        learner.models[index] = learner.basis.codes[index] = None
    assert np.array_equal(taught(learner, [task(10)]).theta(10), expected)
