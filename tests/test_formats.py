"""Files that a release stored must keep opening. Add examples to formats/; never remake them."""

import json
import shutil
from pathlib import Path

import pytest

import cybercl
from cybercl.data.datasets import Dataset
from cybercl.running.parameter_file import ParameterFile
from cybercl.running.result import Result
from cybercl.scenarios.lock import Lock
from cybercl.shift.record import ShiftMaps
from cybercl.submissions.record import Record
from cybercl.submissions.submission import Submission

FORMATS = {
    "home/datasets/blobs/dataset.json": Dataset,
    "home/scenarios/two.blobs.lock.json": Lock,
    "results/runs/*/*/seed-0.json": Result,
    "results/shift/two.blobs.json": ShiftMaps,
    "params.json": ParameterFile,
    "leaderboard/submissions/two.blobs/stump.json": Submission,
    "leaderboard/verified.json": Record,
}


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(Path(__file__).with_name("formats") / "1", tmp_path, dirs_exist_ok=True)


def as_format_1(content):
    """Lays cells out as matrices again, so that nothing can have been lost on the way."""
    if "runs" in content:
        results = Submission.model_validate(content).results()
        keys = {"seed", "order", "seconds", "state_bytes", "scores", "tally"}
        content["runs"] = [each.model_dump(include=keys) for each in results]
    for run in content.get("runs", [content] if "tally" in content else []):
        tally, tasks = run["tally"], len(run["tally"]["attacks"])
        places = list(zip(tally.pop("learnt"), tally.pop("tested"), strict=True))

        def matrix(values, places=places, tasks=tasks):
            cells = dict(zip(places, values, strict=True))
            return [[cells.get((i, j)) for j in range(tasks)] for i in range(tasks)]

        tally |= {key: matrix(tally[key]) for key in ("caught", "false_alarms")}
        if "cells" in run:
            run["matrices"] = {name: matrix(each) for name, each in run.pop("cells").items()}
    return content | {"format": 1}


@pytest.mark.parametrize(("pattern", "model"), FORMATS.items())
def test_a_stored_file_opens_whole_and_a_newer_one_is_refused(pattern, model):
    [path] = Path().glob(pattern)
    content = json.loads(path.read_text())
    content.pop("checksum", None)
    opened = model.read(path).model_dump(mode="json", exclude_unset=True)
    assert as_format_1(opened) == content
    path.write_text(json.dumps(content | {"format": 999, "novelty": 1}))
    with pytest.raises(cybercl.UserError, match="from a newer cybercl"):
        model.read(path)


def test_the_commands_use_the_stored_files(cli):
    scenario = cybercl.load_scenario("two")
    assert scenario.info.fingerprint.startswith("7a969d6a0814")
    assert (len(scenario.train[0].y), scenario.train[0].y.sum()) == (60, 18)
    assert cybercl.leaderboard("results").set_index("strategy")["mcc"]["stump"] == 1
    assert cli("verify", "leaderboard/submissions").stdout.startswith("exact")
    table = cybercl.run("stump", "two", params="params.json").set_index("strategy")
    assert table.loc["stump", "tuning_trials"] == 2


def test_a_stream_with_its_result_and_predictions_opens_in_format_2(tmp_path):
    shutil.copytree(Path(__file__).with_name("formats") / "2", tmp_path, dirs_exist_ok=True)
    assert cybercl.load_scenario("flow").info.fingerprint.startswith("704ac196ca9e")
    [path] = Path().glob("results/runs/flow.*/*/seed-0.json")
    stored = json.loads(path.read_text())
    del stored["checksum"]
    assert Result.read(path).model_dump(mode="json", exclude_unset=True) == stored
    assert (stored["tally"]["learnt"], stored["scores"]["labels_used"]) == ([0, 0, 1], 10)
    predictions = cybercl.load_predictions("constant", "flow")
    assert (len(predictions), predictions["label"].sum()) == (270, 90)
