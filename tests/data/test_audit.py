import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cybercl.data import audit as auditing
from cybercl.data.datasets import open_dataset

LABELS = ["Benign", "dos", "scan"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(-1, 2), st.integers(0, 1), st.sampled_from(LABELS))))
def test_counts_match_pandas(read, monkeypatch, rows):
    monkeypatch.setattr(auditing, "CELLS", 8)
    table = pd.DataFrame([(0, 0, "Benign"), *rows], columns=["a", "b", "label"])
    read(table.to_csv(index=False), keep="a,b")
    found = auditing.audit(open_dataset("mine"))
    owners = table.groupby(["a", "b"]).label.agg(set)
    assert found.total.distinct == len(owners)
    assert found.total.conflicting == sum(len(each) > 1 for each in owners)
    assert found.attacks.distinct == sum(each != {"Benign"} for each in owners)
    assert found.benign_and_attack == sum(each > {"Benign"} for each in owners)
    assert found.constant == [name for name in "ab" if table[name].nunique() == 1]
    assert {label: tuple(dict(count).values()) for label, count in found.labels.items()} == {
        label: (n, sum(label in o for o in owners), sum(o > {label} for o in owners))
        for label, n in table.label.value_counts().items()
    }


def test_planted_shortcuts_are_found_and_noise_is_not(read):
    rng = np.random.default_rng(0)
    label = rng.choice(LABELS, 6000)
    benign, dos = label == "Benign", label == "dos"
    table = {
        "noise": rng.normal(size=6000),
        "weak": rng.normal(size=6000) + 2 * dos,
        "high": rng.integers(0, 5, 6000) + 5 * ~benign,
        "low": rng.integers(0, 5, 6000) + 5 * ~dos,
        "one": np.where(dos, 291, rng.choice([100, 500], 6000)),
        "ends": np.where(dos, rng.choice([0, 9], 6000), rng.integers(3, 6, 6000)),
        "fine": rng.normal(size=6000) + 4 * dos,
        "label": label,
    }
    read(pd.DataFrame(table).to_csv(index=False))
    found = {(s.label, s.column): s for s in auditing.audit(open_dataset("mine")).shortcuts}
    # Two unit Gaussians four apart are told apart with probability Φ(2).
    assert found.pop(("dos", "fine")).balanced_accuracy == pytest.approx(0.977, abs=0.01)
    assert {key: shortcut.rule for key, shortcut in found.items()} == {
        **{(label, "high"): ">= 5" for label in ("any attack", "dos", "scan")},
        ("dos", "low"): "<= 4",
        ("dos", "one"): "= 291",
        ("dos", "ends"): "<= 0 or >= 9",
    }


@pytest.mark.parametrize("kind", ["signs", "fingerprints"])
def test_a_pair_is_found_where_no_column_tells(read, kind):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(4000, 6)), columns=list("abcdef"))
    if kind == "fingerprints":
        table[["b", "e"]] = rng.choice([8192, 14600, 26883, 29200, 65535], (4000, 2))
    attack = table.b == table.e if kind == "fingerprints" else table.b * table.e > 0
    read(table.assign(label=np.where(attack, "dos", "normal")).to_csv(index=False))
    (found,) = auditing.audit(open_dataset("mine")).shortcuts
    assert (found.label, found.column, found.second) == ("dos", "b", "e")


@pytest.mark.parametrize("rows", [40, 60, 400])
def test_noise_in_many_columns_gives_nothing_away(cli, read, rows):
    table = pd.DataFrame(np.random.default_rng(rows).normal(size=(rows, 30))).add_prefix("c")
    read(table.assign(label=np.resize(["dos", *["normal"] * 3], rows)).to_csv(index=False))
    assert "No column, or pair of columns" in cli("data", "show", "mine").stdout


def test_too_few_rows_are_not_taken_for_no_giveaway(cli, read):
    read("x,label\n" + "".join(f"{n * 5 % 9},{'dos' if n < 4 else 'normal'}\n" for n in range(50)))
    shown = cli("data", "show", "mine").stdout
    assert "Too few rows to look" in shown and "was found" not in shown


@pytest.mark.parametrize("label", ["specific_class", "label"])
def test_ciciov2024_holds_41_attack_vectors(cli, real_data, label):
    files = (real_data / "ciciov2024").iterdir()
    cli("data", "import", "iov", *files, "--label", label, "--benign", "benign")
    shown = cli("data", "show", "iov").stdout
    assert "1,408,219 rows hold 3,588 distinct vectors" in shown
    assert "41 distinct attack vectors" in shown
    features = json.loads(cli("data", "show", "iov", "--json").stdout)["audit"]["features"]
    assert features == ["ID", *(f"DATA_{i}" for i in range(8))]


def test_show_marks_synthetic_data_and_describes_what_is_absent(cli):
    assert "ctu-demo (synthetic)" in cli("data", "show", "ctu-demo").stdout
    absent = cli("data", "show", "ctu-13").stdout
    assert "cybercl data fetch ctu-13" in absent and "Garcia" in absent
    assert "Did you mean 'ctu-13'" in cli("data", "show", "ctu13", status=2).stderr


def test_labels_stay_text_in_a_terminal(cli, read):
    read("x,label\n1,normal\n2,[red]a\x1b[2J\n")
    shown = cli("data", "show", "mine").stdout
    assert "[red]a" in shown and "\x1b" not in shown
