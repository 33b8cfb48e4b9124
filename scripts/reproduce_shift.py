"""The section of docs/reproduction.md on Lian et al.'s scenarios and shift maps.

The tables of cluster counts and of readings are only printed.
Alone, it prints the section too: python scripts/reproduce_shift.py OUT [SEEDS]
It needs cic-ids2018-sample and cic-ids2018-infiltration.
"""

import re
import sys
from pathlib import Path

from lian_findings import ALL, CE, DATA, DOS, EMULATED, INFIL, Finding, W, on_maps, on_strategies
from lian_readings import READINGS, Reading
from markdown_table import table

import cybercl
from cybercl.api.selection import chosen_strategies
from cybercl.reports.series import Series, series_of
from cybercl.reports.wording import counted
from cybercl.results.boards import boards_of
from cybercl.running.entries import resolve_entries
from cybercl.running.grid import raise_failures, run_grid
from cybercl.scenarios.loading import choose, open_scenario, source_of
from cybercl.shift.record import ShiftMaps
from cybercl.workers.opening import open_workers
from cybercl_generators.clustering import curves

OURS = READINGS[0]
READING_SEEDS = 1
STRATEGIES = ["naive", "ewc", "lwf", "joint", "joint-pool"]
TABLE_1 = {
    "Bot": 4,
    "Brute Force -Web": 5,
    "Brute Force -XSS": 5,
    "FTP-BruteForce": 5,
    "SSH-Bruteforce": 2,
    "DoS attacks-SlowHTTPTest": 8,
    "DoS attacks-Hulk": 6,
    "DDoS attacks-LOIC-HTTP": 4,
    "DoS attacks-GoldenEye": 5,
    "DoS attacks-Slowloris": 6,
    "DDOS attack-HOIC": 2,
    "DDOS attack-LOIC-UDP": 2,
    "Infilteration": 8,
    "SQL Injection": 6,
}


def cluster_counts() -> str:
    found = {}
    for name in ALL, INFIL:
        file, data = choose(name, DATA[name])
        settings = file.on(data).settings
        found |= {each.label: each for each in curves(source_of(file, data), settings)}
    rows = [
        [label, k, each.chosen, *each.best.values(), len(each.sizes)]
        for label, k in TABLE_1.items()
        for each in [found[label]]
    ]
    gaps = [abs(found[label].chosen - k) for label, k in TABLE_1.items()]
    heads = ["label", "Table 1", "chosen", "silhouette", "Calinski-Harabasz", "Davies-Bouldin"]
    print(table([*heads, "left after merging"], rows), end="\n\n")
    return (
        f"Our three scores choose the paper's number of clusters for {gaps.count(0)} of "
        f"{len(gaps)} labels, and are one off for {gaps.count(1)} more."
    )


def maps_under(reading: Reading, name: str) -> ShiftMaps:
    # The emulator's distance is slow, and on the other two it only feeds a finding that holds.
    metrics = ["cosine", W, CE, EMULATED] if reading is OURS or name == DOS else ["cosine", W, CE]
    return cybercl.shift_maps(name, metrics, data=DATA[name], set=reading.emulator)


def runs_under(reading: Reading, out: Path, seeds: int) -> dict[tuple[str, str], Series]:
    runs = {}
    with open_workers() as workers:
        specs = chosen_strategies(STRATEGIES)
        entries, failures = resolve_entries(specs, reading.strategies, workers)
        raise_failures(failures)
        for name, data in DATA.items():
            recipe = out / "recipes" / f"{name}-{reading.name}.toml"
            if reading.recipe:
                recipe.parent.mkdir(parents=True, exist_ok=True)
                recipe.write_text(f'extends = "{name}"\n{reading.recipe}')
            lock = open_scenario(recipe if reading.recipe else name, data)
            # Joint learning is slow, and falls short on one scenario only.
            everywhere = reading is OURS or name == INFIL
            chosen = [each for each in entries if everywhere or each.spec.name != "joint"]
            folder = out if reading is OURS else out.with_name(f"{out.name}-readings")
            grid = run_grid([lock], chosen, workers, folder, seeds=seeds)
            raise_failures(grid.failures)
            for series in series_of(boards_of(grid.results)[0], "accuracy"):
                runs[name, series.row.strategy.name] = series
    return runs


def findings_under(reading: Reading, out: Path, seeds: int) -> dict[str, Finding]:
    maps = {name: maps_under(reading, name) for name in DATA}
    found = [*on_maps(maps), *on_strategies(maps, runs_under(reading, out, seeds))]
    return {each[1]: each for each in sorted(found, key=lambda each: each[0])}


def by_reading(findings: list[dict[str, Finding]]) -> str:
    """Prints the figures of the findings that fail under any reading, in bold where they hold."""
    rows, verdicts = [], []
    for claim in findings[0]:
        under = [each[claim] for each in findings if claim in each]
        met = [each[-1] for each in under]
        if met[0] is None or all(met):
            continue
        figures = [", ".join(re.findall(r"[-+]?\d+\.\d+|\d+%", each[3])) for each in under]
        cells = [f"**{text}**" if held else text for text, held in zip(figures, met, strict=True)]
        rows.append([claim, *cells])
        verdicts.append("ours" if met[0] else "another" if any(met) else "none")
    never, other, ours = map(verdicts.count, ("none", "another", "ours"))
    print(table(["finding", *(reading.name for reading in READINGS)], rows), end="\n\n")
    return (
        f"Of the {never + other} findings that do not hold at our defaults, {other} hold under "
        f"another reading and {never} under none. Another {ours} hold at our defaults and fail "
        "under some reading."
    )


def section(out: Path, seeds: int = 5) -> str:
    findings = [
        findings_under(reading, out, seeds if reading is OURS else min(seeds, READING_SEEDS))
        for reading in READINGS
    ]
    rows = [
        [*cells, "not testable" if met is None else "held" if met else "**not held**"]
        for *cells, met in findings[0].values()
    ]
    held, failed, untested = (
        sum(row[-1] == word for row in rows) for word in ("held", "**not held**", "not testable")
    )
    fits = [fit for name in DATA for fit in maps_under(OURS, name).maps[CE].fit]
    worst = {score: min(fit[score] for fit in fits) for score in ("r2", "kappa")}
    readings = "\n".join(f"- **{each.name}.** {each.meaning}." for each in READINGS[1:])
    return f"""## Scenarios and shift on CSE-CIC-IDS2018

Lian et al., "Data Composition for Continual Learning in Application of Cyberattack Detection", use
the whole dataset. These figures come from `{DATA[ALL]}` and `{DATA[INFIL]}`.
{cluster_counts()}

### Findings

Of {len(rows)} findings, {held} held, {failed} did not and {untested} cannot be tested.
Each rule takes the paper's threshold where it gives one. Scores
are accuracies at each strategy's defaults, over {counted(seeds, "seed")}. The paper's fine-tuning
is naive. Its joint learning loses rows of early tasks, as joint-pool does; joint keeps them all.
Our worst emulator fit is an R² of {worst["r2"]:.2f} and a kappa of {worst["kappa"]:.2f}.

{table(["section", "finding", "rule", "ours", "verdict"], rows)}

### Other readings

The paper gives no scaling, learning rate, loss weight or length of training. These readings were
listed before any was run. Each has {counted(min(seeds, READING_SEEDS), "seed")}, and runs joint on
`infil-8` only. Accuracy is always that of flagging attacks.

{readings}

{by_reading(findings)}
As far as these runs show:

- The cosines depend on no reading. The paper's section 3.2 has them higher on `all-20`, and its
  section 3.3 higher among similar attacks. Only one can hold, and here it is the second.
- A cross entropy's level rises with the emulator's training, so a threshold of 6 does not carry
  over. `all-20` stays above `infil-8`, as its emulators mostly meet a label that they never saw.
- Joint's accuracy on `infil-8` hardly moves with the reading, which points to the rows themselves.
- No reading explains those on lwf, on ewc's first task, or on joint's recovery. The paper's
  network and the whole dataset were not tried.
"""


if __name__ == "__main__":
    print(section(Path(sys.argv[1]), *map(int, sys.argv[2:])))
