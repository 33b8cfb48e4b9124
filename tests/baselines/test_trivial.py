import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, matthews_corrcoef
from sklearn.neighbors import KNeighborsClassifier

from cybercl import Setup, Task, load_scenario
from cybercl_baselines.lookup import Lookup, table_scores
from cybercl_baselines.nearest import Nearest


def parity(index, rows=600, classes=2):
    """Columns 2 and 5 give the label together, and nothing alone. Column 0 numbers the rows."""
    rng = np.random.default_rng(index)
    x = rng.integers(2 * classes, size=(rows, 8)).astype(np.float32)
    x[:, 0] = np.arange(rows) + index * rows
    return Task(index, x, (x[:, 2] + x[:, 5]).astype(int) % classes)


@pytest.mark.parametrize("classes", [2, 3])
def test_lookup_finds_a_pair_whose_columns_say_nothing_alone(classes):
    lookup = Lookup(Setup(8, classes, 0))
    for index in range(2):
        lookup.learn(parity(index, classes=classes))
    test = parity(9, classes=classes)
    assert sorted(lookup.columns) == [2, 5]
    assert np.array_equal(lookup.predict(test.x, None).argmax(axis=1), test.y)
    assert (lookup.predict(test.x + 0.5, None)[:, 0] == 1).all()


def test_the_table_counts_every_row_while_its_columns_stay():
    tasks = [parity(index) for index in range(3)]
    for task in tasks:
        task.y[::25] ^= 1
    lookup = Lookup(Setup(8, 2, 0), memory=300)
    for task in tasks:
        lookup.learn(task)
    x, y = np.vstack([task.x for task in tasks]), np.concatenate([task.y for task in tasks])
    shares = [y[(x[:, 2] == row[2]) & (x[:, 5] == row[5])].mean() for row in x[:20]]
    assert lookup.predict(x[:20], None)[:, 1] == pytest.approx(shares)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), min_size=1, max_size=40))
def test_a_table_is_scored_on_rows_that_it_has_not_seen(rows):
    table, answers = {}, []
    for cell, label in rows:
        answers.append(table.get(cell, 0))
        table[cell] = label
    cells, y = np.array(rows).T
    assert table_scores(cells[None], y)[0] == pytest.approx(balanced_accuracy_score(y, answers))


def test_tables_that_are_equally_good_tie_exactly():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=1000)
    cells = 50 * y + rng.integers(50, size=1000)
    renumbered = np.array([rng.permutation(150)[cells] for _ in range(40)])
    assert len(set(table_scores(renumbered, y))) == 1


def test_lookup_exposes_the_tcp_window_of_real_flows(stock):
    stock("cic-ids2018-sample")
    scenario = load_scenario("all-20", "cic-ids2018-sample", tuning=True)
    lookup = Lookup(Setup(len(scenario.features), 2, 0, max_state=512_000))
    for task in scenario.train:
        lookup.learn(task)
    answers = [lookup.predict(task.x, None).argmax(axis=1) for task in scenario.test]
    y = np.concatenate([task.y for task in scenario.test])
    assert "Init Fwd Win Byts" in [scenario.features[column] for column in lookup.columns]
    assert matthews_corrcoef(y, np.concatenate(answers)) > 0.9


@pytest.mark.parametrize("density", [1, 0.05])
def test_nearest_is_scikit_learns_single_neighbour(density):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(900, 200)) * (rng.random((900, 200)) < density)).astype(np.float32)
    y = rng.integers(3, size=300)
    nearest = Nearest(Setup(200, 3, 0))
    for index, rows in enumerate(np.split(np.arange(300), 2)):
        nearest.learn(Task(index, x[rows], y[rows]))
    expected = KNeighborsClassifier(1).fit(x[:300], y).predict_proba(x[300:])
    assert np.array_equal(nearest.predict(x[300:], None), expected)


def test_nearest_spends_no_memory_on_copies():
    x = np.float32([[0]] * 50 + [[1], [2]])
    nearest = Nearest(Setup(1, 2, 0), memory=3)
    nearest.learn(Task(0, x, np.zeros(52, dtype=int)))
    assert nearest.memory.x.ravel().tolist() == [0, 1, 2]
