"""From imported rows to a board: what is dropped, what is owned up to, and streams in time."""

import tomllib
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cybercl


def imported(rows=900, hours=48, **columns):
    rng = np.random.default_rng(0)
    attack = rng.random(rows) < 0.2
    start = datetime(2024, 3, 4)
    table = {
        "time": [start + timedelta(hours=hours * n / rows) for n in range(rows)],
        "size": rng.normal(size=rows) + attack,
        **{name: make(rng, attack) for name, make in columns.items()},
        "label": np.where(attack, "scan", "normal"),
    }
    pl.DataFrame(table).write_csv("flows.csv")
    cybercl.import_data("ours", "flows.csv", keep=list(columns))
    return attack


def drafted(**settings):
    text = cybercl.new_recipe("s", "ours", **settings).read_text()
    return text, tomllib.loads(text)


def test_a_draft_drops_what_identifies_and_names_other_giveaways(cli):
    imported(
        hostname=lambda _, attack: np.where(attack, "kali", "ws-1"),
        sttl=lambda _, attack: np.where(attack, 254, 31),
        seen=lambda rng, attack: 1.71e15 + 6e11 * attack + rng.random(len(attack)) * 1e10,
        rate=lambda rng, attack: rng.random(len(attack)) + 2 * attack,
    )
    text, recipe = drafted(shift="attacks")
    assert recipe["drop"] == ["hostname", "sttl", "seen"]
    assert "# Giveaway: rate >= 2" in text
    shown = cli("run", "--strategy", "stump", "--scenario", "s", "--seeds", 1, "--jobs", 1)
    assert "Giveaway: rate >= 2" in shown.stdout
    assert any("Giveaway: rate" in page.read_text() for page in Path("results").rglob("*.html"))


def test_a_board_without_a_giveaway_says_nothing():
    imported()
    assert "drop" not in drafted(shift="attacks")[1]
    assert cybercl.load_scenario("s").info.giveaways == []


@pytest.mark.parametrize(
    ("hours", "length"), [(2, "10m"), (48, "1h"), (24 * 14, "1d"), (24 * 200, "1w")]
)
def test_a_stream_suits_the_span_and_keeps_the_attack_rate(hours, length):
    attack = imported(hours=hours)
    assert drafted(shift="time")[1]["settings"]["length"] == length
    scenario = cybercl.load_scenario("s")
    seen = np.concatenate([scenario.rows(number).y for number in range(len(scenario))])
    assert (len(seen), seen.sum()) == (len(attack), attack.sum())
    assert scenario.info.tasks[1:] == sorted(scenario.info.tasks[1:])


def test_only_a_recipe_that_needs_times_objects_to_their_absence(cli):
    cli("data", "import", "ours", Path(__file__).with_name("cases") / "time-short-micros.csv")
    words = ["scenario", "new", "s", "--data", "ours"]
    assert "time of every row" in cli(*words, "--shift", "time", status=2).stderr
    cli(*words)
