import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

import cybercl
from cybercl.reports.series import Series
from cybercl.results.boards import read_results


def test_the_page_stands_alone_and_its_correlations_are_scipys(scenario, cli):
    class Last:
        """Flags what lies near the last task's attacks, so it forgets."""

        def __init__(self, setup):
            self.centre = np.zeros(setup.n_features)

        def learn(self, task):
            if task.y.any():
                self.centre = task.x[task.y > 0].mean(0)

        def predict(self, x, task):
            p = np.exp(-np.linalg.norm(x - self.centre, axis=1) / 4)
            return np.c_[1 - p, p]

    cybercl.run(Last, scenario, seeds=2)
    maps = cybercl.shift_maps(scenario, "cosine,wasserstein", out="results")
    cybercl.shift_maps(scenario, "cosine", attacks_only=True, out="results")
    [found] = json.loads(
        cli("report", "--scenario", scenario, "--metric", "accuracy", "--json").stdout
    )
    runs = [each for each in read_results(Path("results")) if each.strategy.name == "Last"]
    matrix = np.mean([each.tally.as_matrix(each.cells["accuracy"]) for each in runs], axis=0)
    pairs = [(i, j) for i in range(4) for j in range(i)]
    apart = [maps.maps["wasserstein"].values[i][j] for i, j in pairs]
    lost = [round(matrix[j, j] - matrix[i, j], 6) for i, j in pairs]
    rank = spearmanr(apart, lost).statistic
    assert found["correlations"]["Last"]["Wasserstein distance"] == pytest.approx(rank)
    assert set(found["correlations"]["constant"].values()) == {None}

    page = Path(found["page"]).read_text()
    assert f"rank correlation {rank:.2f}" in page and "Cosine similarity, attacks-only" in page
    assert "".join(re.findall(r">(\d\.\d\d)</td>", page)).count(
        "".join(f"{round(float(value), 2):.2f}" for value in matrix.round(6).flat)
    )
    assert "&lt;b&gt;$x^$" in page and "<b>$x" not in page
    later, earlier = pairs[np.argmax(apart)]
    assert re.search(rf"distance: tasks {earlier + 1} \(.*\) and {later + 1} \(.*farthest", page)
    assert re.search(r"Forgetting (follows|does not follow) shift", page)
    markup = re.sub(r"(?s)<script>.*?</script>", "", page)
    assert not re.search(r'src=|url\(|@import|rel="stylesheet"', markup)
    [board] = re.findall(r'href="../(pages/.*?)"', markup)
    assert 'href="../reports/mine.ours.html"' in Path("results", board).read_text()
    assert (
        "MCC after learning"
        in Path(cli("report", "--scenario", scenario).stdout.strip()).read_text()
    )
    wrong = cli("report", "--scenario", scenario, "--metric", "acuracy", status=2)
    assert "Did you mean 'accuracy'" in wrong.stderr


def test_score_over_time_and_forgetting_pass_over_what_is_not_measured():
    matrix = np.array([[0.1, 0.9, np.nan], [0.3, 0.2, np.nan], [0.6, 0.4, np.nan]])
    series = Series(None, "false_positive_rate", matrix[None])
    np.testing.assert_allclose(series.over_time, [0.1, 0.25, 0.5])

    class Shift:
        values = [[0, 1, None], [1, 0, 3], [None, 3, 0]]

    np.testing.assert_allclose(series.against(Shift), [[1, 3], [0.2, 0.2]])
    assert series.correlation(Shift) is None


def test_without_runs_it_measures_the_shift_and_says_how_to_get_them(scenario, cli):
    assert "no runs to report" in cli("report", status=2).stderr
    done = cli("report", "--scenario", scenario)
    page = Path(done.stdout.strip()).read_text()
    assert "holds no run" in done.stderr and "cybercl run --scenario" in page
    stored = json.loads(Path("results/shift/mine.ours.json").read_text())
    assert "Wasserstein distance" in page and not any("emulator" in name for name in stored["maps"])
    Path(done.stdout.strip()).write_text(page + "my edit")
    assert cli("report", "--scenario", scenario).stdout.strip().endswith("mine.ours.new.html")
    assert Path(done.stdout.strip()).read_text().endswith("my edit")


def test_a_streams_score_is_set_against_its_drift(scenario, cli):
    scenario.write_text(scenario.read_text() + '[protocol]\nname = "stream"\nbudget = 20\n')
    cybercl.run("stump", scenario, seeds=1)
    maps = cybercl.shift_maps(scenario, "wasserstein", rows=100, out="results")
    words = "report", "--scenario", scenario, "--metric", "accuracy", "--json"
    [found] = json.loads(cli(*words).stdout)
    [run] = [each for each in read_results(Path("results")) if each.strategy.name == "stump"]
    drift = maps.drift["wasserstein"].from_warm_up[1:]
    rank = spearmanr(drift, run.cells["accuracy"]).statistic
    assert found["correlations"]["stump"] == {"Wasserstein distance": pytest.approx(rank)}
    page = Path(found["page"]).read_text()
    assert f"period {np.argmax(drift) + 1} (" in page and "from the period before" in page
