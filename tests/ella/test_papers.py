import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

from made import CYBERCL


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "reproduce_ella.py"))


def test_ella_transfers_between_minefields(script, real_data):
    scores = script["landmine_auc"](real_data / "landmine" / "landminedata.mat")
    assert len(scores["ella"]) == 10
    assert np.mean(scores["ella"]) >= 0.77
    assert np.mean(scores["ella"]) > np.mean(scores["stl"])


def test_table_1_holds_on_the_real_captures(script, stock):
    stock("ctu-13")
    scores = script["botnet_scores"]()
    assert scores["b-ella"]["detection_rate"] >= 0.81
    assert scores["b-ella"]["false_positive_rate"] <= 0.017
    for unbalanced in "ella", "stl":
        assert scores[unbalanced]["detection_rate"] <= 0.25
        assert scores[unbalanced]["false_positive_rate"] < 0.0005
    assert f"| `b-ella` | {scores['b-ella']['detection_rate']:.3f} (" in script["botnet_part"](
        scores
    )


def test_b_ella_runs_on_flows_without_torch(tmp_path, monkeypatch):
    # A torch that leaves a trace, in worker processes too.
    (tmp_path / "torch.py").write_text("open(__file__ + '.imported', 'w')\nraise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    command = [CYBERCL, "run", "--strategy", "b-ella"]
    done = subprocess.run(
        [*command, "--scenario", "dos-10", "--seeds", "1"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "b-ella" in done.stdout
    assert not (tmp_path / "torch.py.imported").exists()
