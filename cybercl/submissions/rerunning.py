"""Runs submissions again in this environment."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cybercl.code_keys import source_hash
from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.registry import ENGINE
from cybercl.results.rows import installed_spec, rows_from
from cybercl.running.entries import Entry, resolve_entries
from cybercl.running.grid import SEEDS, run_grid
from cybercl.running.result import StrategyInfo
from cybercl.scenarios.loading import load
from cybercl.scenarios.lock import Lock
from cybercl.specs import StrategySpec
from cybercl.storage import digest
from cybercl.submissions.comparison import compare
from cybercl.submissions.conformance import conformance_faults
from cybercl.submissions.inspection import Case, Verdict, format_of
from cybercl.submissions.refreezing import lock_fault
from cybercl.workers.jobs import Workers


def rerun(cases: Sequence[Case], workers: Workers, out: Path) -> dict[Case, Verdict]:
    """Runs that are in ``out`` are reused if the same code made them, and new ones go there."""
    boards = defaultdict(list)
    for case in cases:
        boards[case.lock_path, case.submission.scenario.orders].append(case)
    verdicts: dict[Case, Verdict] = {}
    for index, group in enumerate(boards.values(), 1):
        title = group[0].submission.scenario.title
        note(f"Re-running {len(group)} on {title} ({index} of {len(boards)})")
        verdicts |= _rerun_board(group, workers, out)
    return verdicts


def missing_data(lock: Lock) -> str | None:
    try:
        lock.parts()
    except UserError as error:
        return f"Its data is not here. {error}"
    return None


def entry_for(spec: StrategySpec, claimed: StrategyInfo, lock: Lock, workers: Workers) -> Entry:
    """The strategy with the parameters that were claimed, whatever today's defaults are."""

    def resolved(values: dict[str, Any]) -> Entry:
        tuned = {spec.name: (values, spec.tuning_trials)}
        entries, failures = resolve_entries([spec], {}, workers, tuned)
        if failures:
            raise UserError(failures[spec.name].message)
        return entries[0]

    # Giving only what differs from today's defaults spares those that JSON cannot spell.
    entry = resolved(claimed.changed)
    found = entry.info(lock).parameters
    moved = {k: v for k, v in claimed.parameters.items() if k not in found or found[k] != v}
    return resolved(claimed.changed | moved) if moved else entry


def _rerun_board(cases: Sequence[Case], workers: Workers, out: Path) -> dict[Case, Verdict]:
    lock = cases[0].lock
    if reason := missing_data(lock):
        return {case: case.verdict("not-run", reason) for case in cases}
    if fault := _lock_fault(cases[0]):
        return {case: case.verdict("failed", fault) for case in cases}
    verdicts, entries = {}, {}
    for case in cases:
        found = _entry(case, workers)
        if isinstance(found, Verdict):
            verdicts[case] = found
        else:
            entries[case] = found
    faults = conformance_faults(lock, list(entries.values()), workers)
    for case, fault in zip(list(entries), faults, strict=True):
        if fault:
            verdicts[case] = case.verdict("failed", fault)
            del entries[case]
    return verdicts | _compared(entries, workers, out) if entries else verdicts


def _lock_fault(case: Case) -> str | None:
    try:
        load(case.lock)
        return None if case.shipped else lock_fault(case.lock, format_of(case.lock_path) == 1)
    except UserError as error:
        return str(error)


def _entry(case: Case, workers: Workers) -> Entry | Verdict:
    claimed = case.submission.strategy
    spec = installed_spec(claimed)
    if not spec and case.submission.built_in:
        return case.verdict("failed", f"{ENGINE} has no strategy called {claimed.name}.")
    if not spec:
        return case.verdict(
            "not-run",
            f"No installed {claimed.package} offers {claimed.name}. If you trust "
            f"{case.submission.requirement}, --install runs it in a throw-away environment.",
        )
    if (code := source_hash(spec)) != claimed.source_hash:
        text = f"The source hash is {code[:12]} here, and {claimed.source_hash[:12]} was submitted."
        if not case.submission.built_in:
            return case.verdict("failed", text)
        case.remarks.append(text)
    if need := case.lock.refusal(spec):
        return case.verdict("failed", f"{claimed.name} may not enter: the scenario needs {need}.")
    try:
        return entry_for(spec, claimed, case.lock, workers)
    except UserError as error:
        return case.verdict("failed", str(error))


def _compared(entries: dict[Case, Entry], workers: Workers, out: Path) -> dict[Case, Verdict]:
    first = next(iter(entries))
    lock, orders = first.lock, first.submission.scenario.orders
    keys = {case: _key(entry.info(lock)) for case, entry in entries.items()}
    distinct = {keys[case]: entry for case, entry in entries.items()}
    grid = run_grid([lock], list(distinct.values()), workers, out, orders=orders)
    rows = {_key(row.strategy): row for row in rows_from(grid.results)}
    verdicts = {}
    for case, entry in entries.items():
        row = rows.get(keys[case])
        if row and len(row.seeds) == SEEDS:
            verdicts[case] = compare(case, row, entry.spec)
        else:
            prefix = f"{entry.spec.name} "
            causes = {f.message for name, f in grid.failures.items() if name.startswith(prefix)}
            verdicts[case] = case.verdict("failed", *(f"A run failed: {c}" for c in sorted(causes)))
    return verdicts


def _key(strategy: StrategyInfo) -> str:
    return digest(strategy.name, strategy.parameters)
