"""Brings the reference leaderboard up to date: python scripts/reference.py RESULTS [BOARD ...]

A board is run, submitted, recorded and mapped before the next one starts. Finished runs, checks
and maps are reused, so the same command resumes.
"""

import argparse
import sys
import time
import traceback
from collections.abc import Container, Sequence
from pathlib import Path

from cybercl import registry
from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.reports import committed
from cybercl.reports.shift_files import stored_text
from cybercl.results.census import Census, census_path
from cybercl.results.rows import rows_from
from cybercl.running.entries import Entry, resolve_entries
from cybercl.running.grid import run_grid
from cybercl.scenarios.loading import open_scenario
from cybercl.scenarios.lock import Lock
from cybercl.shift.maps import compute_maps
from cybercl.specs import StrategySpec
from cybercl.storage import write_text
from cybercl.submissions.archive import ROOT
from cybercl.submissions.record import amend_record
from cybercl.submissions.submission import SUBMISSIONS, Submission, board_folder, place_for
from cybercl.submissions.submitting import Claim, submit_rows
from cybercl.submissions.verifying import verify
from cybercl.workers.jobs import Failure, Workers
from cybercl.workers.opening import open_workers

AUTHOR = "The cybercl contributors"
BOARDS = [
    *("networks-4", "android-families", "networks-4-labels", "week-labels", "android-50"),
    *("week-unlabelled", "infil-8", "dos-10", "all-20", "botnet-2"),
    *("dos-mix-10", "botnet-timeline", "all-20-few", "all-20-drift", "all-20-rare", "all-20-types"),
    *("all-20-unlabelled", "all-20-hard", "all-20-labels"),
    *("android-25", "android-100", "android-200", "android-400"),
]
OPTIONAL = "infil-8"
"""Its rows cannot be downloaded."""
OTHER_BUDGETS = ("android-25", "android-100", "android-200", "android-400")
ON_OTHER_BUDGETS = ("constant", "kernel-memory", "linear-svm", "lookup", "nearest")
VARIANTS = {"android-50": {"linear-svm": {"calibrated": True, "update": False}}}
SLOW = {"android-50": ("pseudo-labels", "agem", "mir", "gem", "cumulative", "joint-pool", "joint")}
"""Together these take nearly three times as long as the rest of their board, so they come last."""
TIMEOUT = 2 * 3600


def belongs(spec: StrategySpec, lock: Lock) -> bool:
    if registry.release_of(spec)[0] != registry.ENGINE or not lock.admits(spec):
        return False
    if lock.scenario.label_free:  # A classifier sees one class there, as the trivial ones show.
        return not spec.labels or spec.trivial or spec.baseline
    return lock.scenario.name not in OTHER_BUDGETS or spec.name in ON_OTHER_BUDGETS


def planned_entries(lock: Lock, workers: Workers) -> tuple[list[Entry], dict[str, Failure]]:
    """The built-ins that belong on the board, and those of them that cannot be imported."""
    specs = {spec.name: spec for spec in registry.specs(StrategySpec) if belongs(spec, lock)}
    entries, failures = resolve_entries(list(specs.values()), {}, workers)
    for name, settings in VARIANTS.get(lock.scenario.name, {}).items():
        entries += resolve_entries([specs[name]], settings, workers)[0]
    return entries, failures


def update_entries(
    lock: Lock, wanted: Sequence[str], root: Path, results: Path, jobs: int | None
) -> list[str]:
    """Publishes the planned entries of the ``wanted`` strategies, and returns what went wrong."""
    with open_workers(jobs, TIMEOUT) as workers:
        entries, broken = planned_entries(lock, workers)
        planned = {
            root / SUBMISSIONS / place_for(lock.scenario, entry.info(lock)): entry
            for entry in entries
        }
        due = {
            path: entry
            for path, entry in planned.items()
            if entry.spec.name in wanted and (not path.exists() or own_submission(path))
        }
        grid = run_grid([lock], list(due.values()), workers, results)
        faults = [f"{title}: {each.message}" for title, each in (broken | grid.failures).items()]
        written = []
        if grid.results:
            written = submit_rows(rows_from(grid.results), root, Claim(AUTHOR), workers)
        faults += [f"{path.stem} was not submitted." for path in due if path not in written]
    remove_outdated(lock, planned, broken, root)
    if written:
        for each in verify(written, record=True, runs=results, jobs=jobs, timeout=TIMEOUT):
            if each.verdict != "exact":
                faults.append(f"{each.file}: {each.verdict}. {' '.join(each.differences)}")
    return faults


def update_maps(lock: Lock, root: Path, jobs: int | None) -> None:
    """The other budgets have the periods of android-50, whose curves are then in the cache."""
    same = open_scenario("android-50", None) if lock.scenario.name in OTHER_BUDGETS else lock
    with open_workers(jobs, TIMEOUT) as workers:
        maps = compute_maps(same, None, workers, {}).model_copy(update={"scenario": lock.scenario})
    write_text(maps.path(root), stored_text(maps))


def update_board(
    board: str, wanted: Sequence[str], root: Path, results: Path, jobs: int | None
) -> list[str]:
    """Returns what went wrong and never raises, as the other boards are still worth their hours."""
    faults = []
    try:
        lock = open_scenario(board, None)
        if lock.scenario.synthetic and board == OPTIONAL:
            note(f"Skipped {board}, whose real rows are not here.")
        elif lock.scenario.synthetic:
            faults.append("Its real rows are not here. `make real-data` gets them.")
        else:
            faults += update_entries(lock, wanted, root, results, jobs)
            update_maps(lock, root, jobs)
    except UserError as error:
        faults.append(str(error))
    except Exception:
        faults.append(traceback.format_exc())
    return faults


def own_submission(path: Path) -> Submission | None:
    """None for anyone else's file, and for one that cannot be read."""
    submission = Submission.cached(path)
    if submission and submission.author == AUTHOR and submission.built_in:
        return submission
    return None


def remove_outdated(
    lock: Lock, planned: dict[Path, Entry], spared: Container[str], root: Path
) -> None:
    """Our entries that are not planned with those very parameters, their marks, unused censuses."""
    board, in_use = lock.scenario, {lock.scenario.fingerprint}
    for path in (root / SUBMISSIONS / board_folder(board)).glob("*.json"):
        ours = own_submission(path)
        if ours and ours.strategy.name not in spared:
            found = ours.scenario.fingerprint, ours.strategy.parameters
            entry = planned.get(path)
            if not entry or found != (board.fingerprint, entry.info(lock).parameters):
                note(f"Removed the outdated {path}")
                path.unlink()
    amend_record(root / SUBMISSIONS, {})
    for path in (root / SUBMISSIONS).glob(f"{board_folder(board)}*/*.json"):
        if submission := Submission.cached(path):
            in_use.add(submission.scenario.fingerprint)
    for path in census_path(root, board).parent.glob(f"{board.name}.{board.data}.*.json"):
        census = Census.cached(path)
        if census and census.fingerprint not in in_use:
            path.unlink()


def steps(boards: Sequence[str], strategies: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each board with its strategies, and then the slow ones singly."""
    first, last = [], []
    for board in boards:
        slow = [name for name in SLOW.get(board, ()) if name in strategies]
        first.append((board, [name for name in strategies if name not in slow]))
        last += [(board, [name]) for name in slow]
    return first + last


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="where the runs are kept")
    parser.add_argument("boards", nargs="*", default=BOARDS, help="default: all")
    parser.add_argument("--strategies", nargs="*", default=[], help="default: all")
    parser.add_argument("--to", type=Path, default=ROOT, help="the leaderboard's folder")
    parser.add_argument("--jobs", type=int)
    asked = parser.parse_intermixed_args(words)
    known = [spec.name for spec in registry.specs(StrategySpec)]
    if unknown := {*asked.boards} - {*BOARDS} | {*asked.strategies} - {*known}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    (asked.to / SUBMISSIONS).mkdir(parents=True, exist_ok=True)
    faults = []
    try:
        for board, wanted in steps(asked.boards, asked.strategies or known):
            started = time.monotonic()
            found = update_board(board, wanted, asked.to, asked.results, asked.jobs)
            faults += [f"{board}: {fault}" for fault in found]
            title = f"{wanted[0]} on {board}" if len(wanted) == 1 else board
            outcome = "\n  ".join(["FAILED", *found]) if found else "ok"
            note(f"== {title}, {time.monotonic() - started:.0f} s: {outcome}")
    finally:  # After Ctrl-C too, the table is that of the folder.
        note(committed.write(asked.to, keep_earlier=False))
    for fault in faults:
        note(f"Failed: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
