"""Runs submissions again, from nothing, in this environment."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cybercl import registry
from cybercl.code_keys import source_hash
from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.registry import ENGINE
from cybercl.running.entries import Entry, resolve_entries
from cybercl.running.grid import run_grid
from cybercl.running.result import Result
from cybercl.specs import StrategySpec
from cybercl.storage import digest
from cybercl.submissions.comparison import compare
from cybercl.submissions.inspection import Case, Verdict
from cybercl.workers.jobs import Workers


def rerun(cases: Sequence[Case], workers: Workers) -> dict[Case, Verdict]:
    boards = defaultdict(list)
    for case in cases:
        boards[case.submission.scenario.title, case.submission.scenario.fingerprint].append(case)
    verdicts = {}
    for index, ((title, _), group) in enumerate(boards.items(), 1):
        note(f"Re-running {len(group)} on {title} ({index} of {len(boards)})")
        entries = {}
        for case in group:
            found = missing_data(case) or _entry(case, workers)
            if isinstance(found, Verdict):
                verdicts[case] = found
            else:
                entries[case] = found
        verdicts |= _run_board(entries, workers) if entries else {}
    return verdicts


def missing_data(case: Case) -> Verdict | None:
    try:
        case.lock.parts()
    except UserError as error:
        return case.verdict("not-run", f"Its data is not here. {error}")
    return None


def _entry(case: Case, workers: Workers) -> Entry | Verdict:
    claimed = case.submission.strategy
    offered = [spec for spec in registry.specs(StrategySpec) if spec.name == claimed.name]
    specs = [spec for spec in offered if registry.release_of(spec)[0] == claimed.package]
    if not specs and case.submission.built_in:
        return case.verdict("failed", f"{ENGINE} has no strategy called {claimed.name}.")
    if not specs:
        return case.verdict(
            "not-run",
            f"No installed {claimed.package} offers {claimed.name}. If you trust "
            f"{case.submission.requirement}, --install runs it in a throw-away environment.",
        )
    if (code := source_hash(specs[0])) != claimed.source_hash:
        text = f"The source hash is {code[:12]} here, and {claimed.source_hash[:12]} was submitted."
        if not case.submission.built_in:
            return case.verdict("failed", text)
        case.remarks.append(text)
    try:
        # Giving only what differs from today's defaults spares those that JSON cannot spell.
        entry = _resolved(specs[0], claimed.changed, workers)
        found = entry.info(case.lock).parameters
        moved = {k: v for k, v in claimed.parameters.items() if k not in found or found[k] != v}
        entry = _resolved(specs[0], claimed.changed | moved, workers) if moved else entry
    except UserError as error:
        return case.verdict("failed", str(error))
    if not case.lock.admits(entry.spec):
        return case.verdict("failed", f"{claimed.name} may not enter this scenario.")
    true = entry.info(case.lock)
    if true.changed != claimed.changed:
        case.remarks.append(f"These differ from today's defaults: {true.changed}.")
    names = ["track", "stored_rows", "baseline"]
    names += ["parameters", "changed"] * (code == claimed.source_hash)
    faults = [
        f"{name} is {getattr(true, name)}, and {getattr(claimed, name)} was submitted."
        for name in names
        if getattr(true, name) != getattr(claimed, name)
    ]
    return case.verdict("failed", *faults) if faults else entry


def _resolved(spec: StrategySpec, values: dict[str, Any], workers: Workers) -> Entry:
    entries, failures = resolve_entries([spec], {}, workers, {spec.name: (values, 0)})
    if failures:
        raise UserError(failures[spec.name].message)
    return entries[0]


def _run_board(entries: dict[Case, Entry], workers: Workers) -> dict[Case, Verdict]:
    first = next(iter(entries))
    keys = {case: digest(e.spec.name, e.info(case.lock).parameters) for case, e in entries.items()}
    distinct = list({keys[case]: entry for case, entry in entries.items()}.values())
    with tempfile.TemporaryDirectory(prefix="cybercl-") as scratch:
        try:
            orders = first.submission.scenario.orders
            grid = run_grid([first.lock], distinct, workers, Path(scratch), orders=orders)
        except UserError as error:
            return {case: case.verdict("not-run", str(error)) for case in entries}
    results: dict[str, dict[tuple[int, int], Result]] = defaultdict(dict)
    for each in grid.results:
        results[digest(each.strategy.name, each.strategy.parameters)][each.seed, each.order] = each
    verdicts = {}
    for case, key in keys.items():
        runs, prefix = case.submission.runs, f"{case.submission.strategy.name} "
        if len(results[key]) == len(runs):
            verdicts[case] = compare(case, [results[key][run.seed, run.order] for run in runs])
        else:
            causes = {f.message for name, f in grid.failures.items() if name.startswith(prefix)}
            verdicts[case] = case.verdict("failed", *(f"A run failed: {c}" for c in sorted(causes)))
    return verdicts
