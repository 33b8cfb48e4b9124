from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import cybercl
from cybercl.results import twins


def test_the_census_of_tasks_is_what_a_plain_search_finds(monkeypatch):
    monkeypatch.setattr(twins, "SAMPLE", 10**6)
    monkeypatch.setattr(twins, "BLOCK", 70)
    monkeypatch.setattr(twins, "READ", 300)
    monkeypatch.setattr(twins, "NEAR", 2.0)  # The demo's rows are never as near as real ones.
    scenario = cybercl.load_scenario("infil-8")
    train, test = (
        np.concatenate([task.x[task.y > 0] for task in side])
        for side in (scenario.train, scenario.test)
    )
    census = twins.take_census(scenario, scenario.info)
    share = np.mean(cdist(test, train).min(axis=1) <= 2)
    assert 0.05 < share < 0.95 and census.near_twins == pytest.approx(share, abs=1e-4)
    assert census.distinct_attacks == len(np.unique(test, axis=0)) and census.redraws


def test_in_a_stream_only_labelled_rows_of_earlier_periods_are_twins():
    # The third period's attacks repeat the second's, which are new.
    attacks = {"a": range(100, 110), "b": range(200, 210), "c": range(209, 199, -1)}
    for name, values in attacks.items():
        rows = [f"{v * v % 19 / 3},{v % 7},Benign" for v in range(20)] + [
            f"{v * 1.5},1,Bot" for v in values
        ]
        Path(f"{name}.csv").write_text("\n".join(["size,gap,label", *rows]))
    cybercl.import_data("days", [Path(f"{name}.csv") for name in attacks])
    shares = []
    for budget in (0, 30):
        recipe = Path(f"s{budget}.toml")
        recipe.write_text(
            'data = ["days"]\ngenerator = "groups"\nscaling = "none"\n'
            f'[protocol]\nname = "stream"\nbudget = {budget}\n'
        )
        scenario = cybercl.load_scenario(recipe)
        census = twins.take_census(scenario, scenario.info)
        shares.append(census.near_twins)
    assert shares == [0, 0.5] and (census.distinct_attacks, census.redraws) == (10, False)
