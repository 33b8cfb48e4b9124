import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

import cybercl
from cybercl_generators import made_to_order
from cybercl_generators.compositions import Catalogue
from cybercl_generators.surrogate import INPUTS, Parts, Surrogate
from made import blobs, dataset


def catalogue(parts):
    labels = [f"attack {part // 3}" for part in range(parts)]
    return Catalogue({}, dict.fromkeys(labels), [(label, 1) for label in labels])


@pytest.mark.parametrize(("parts", "different"), [(1, 1), (5, 8), (30, 8)])
def test_no_two_tasks_are_alike_where_the_parts_allow(parts, different):
    random = np.random.default_rng(0)
    for _ in range(30):
        composition = catalogue(parts).draw(8, random)
        assert (len(composition), len(set(composition))) == (8, different)


def test_a_compositions_inputs_on_a_line():
    places = np.array([0.0, 3, 7])
    cover = np.array([[1, 0.5, 0], [0.25, 1, 0], [0.09, 0.49, 1]])
    parts = Parts(["a", "a", "b"], abs(places - places[:, None]), cover)
    inputs = dict(zip(INPUTS, parts.inputs(((0,), (1,), (2,))), strict=True))
    assert list(inputs.values()) == pytest.approx([2, 3, 3, 14 / 3, 14 / 3, (0.3 + 0.7) / 2])


def test_the_surrogate_learns_a_known_rule_and_its_noise():
    random = np.random.default_rng(0)
    parts = Parts(["a"] * 12, 1 - np.eye(12), random.random((12, 12)) ** 3)
    compositions = [catalogue(12).draw(6, random) for _ in range(260)]
    truth = np.array([1 - parts.inputs(each)[-1] ** 2 for each in compositions])
    measured = truth + random.normal(0, 0.03, len(truth))
    surrogate = Surrogate(parts, compositions[:60], measured[:60], "cover")
    expected, deviation = surrogate.predict(compositions[60:])
    assert np.std(expected - truth[60:]) < 0.15 * truth.std()
    assert 0.85 < np.mean(abs(expected - measured[60:]) < 1.96 * deviation) < 1


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(made_to_order, "FIRST_RUNS", 8)
    monkeypatch.setattr(made_to_order, "ROUNDS", 2)


def test_the_recipe_is_an_ordinary_one_that_forgets_what_it_says(cli, quick):
    words = "scenario", "new", "mine", "--data", "cic-demo", "--tasks", 3, "--forgetting", 0.2
    text = cli(*words).stdout
    recipe = tomllib.loads(text)
    assert recipe["generator"] == "mixtures" and len(recipe["settings"]["tasks"]) == 3
    said = re.findall(r"(\d\.\d\d) ± (\d\.\d\d)", text.replace("\n#", ""))
    (forgetting, _), (shift, deviation) = np.array(said, float)
    measured = cybercl.run("naive", "mine").set_index("strategy").loc["naive", "mcc.forgetting"]
    assert measured == pytest.approx(forgetting, abs=0.006) and abs(measured - 0.2) <= 0.1
    maps = cybercl.shift_maps("mine", "wasserstein", rows=200).maps
    assert abs(np.mean(maps["wasserstein"].between) - shift) < 0.1 + 3 * deviation


def test_a_request_out_of_reach_gets_the_range_and_no_recipe(cli, quick, monkeypatch):
    monkeypatch.setattr(made_to_order, "STRATEGY", "stump")  # It needs no torch.
    dataset(blobs())
    words = "scenario", "new", "mine", "--data", "ours", "--tasks", 2, "--out", "."
    error = " ".join(cli(*words, "--forgetting", 1.9, status=2).stderr.split())
    low, high = map(float, re.search(r"from about (\S+) to (\S+),", error).groups())
    assert low <= high < 1.8 and not Path("mine.toml").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--forgetting", "nan"], "from 0 to 2"),
        (["--forgetting", 50], "from 0 to 2"),
        (["--forgetting", 0.5, "--tasks", 1], "from 2 to 40"),
        (["--forgetting", 0.5, "--shift", "y"], "Leave out --shift"),
    ],
)
def test_mistakes_are_named(cli, words, message):
    assert message in cli("scenario", "new", "a", "--data", "cic-demo", *words, status=2).stderr
