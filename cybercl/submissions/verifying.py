"""Verdicts on submissions: first the static checks, then the re-run."""

import datetime
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from cybercl.errors import UserError
from cybercl.progress import note, progress
from cybercl.results.census import census_path
from cybercl.results.twins import take_census
from cybercl.scenarios.loading import load
from cybercl.submissions import archive
from cybercl.submissions.inspection import Case, Judged, Verdict, inspect
from cybercl.submissions.installing import rerun_installed
from cybercl.submissions.record import Verified, amend_record, read_record
from cybercl.submissions.rerunning import missing_data, rerun
from cybercl.submissions.submission import SUBMISSIONS
from cybercl.workers.jobs import Workers
from cybercl.workers.opening import open_workers


def verify(
    paths: Iterable[Path],
    *,
    static: bool = False,
    install: bool = False,
    record: bool = False,
    runs: Path | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
) -> list[Verdict]:
    """A verdict for each submission at or under the paths. ``runs`` is a trusted results folder."""
    files = list(dict.fromkeys(file for path in paths for file in archive.submission_files(path)))
    if not files:
        raise UserError("There is no submission there. `cybercl submit` writes them.")
    if static and (record or install or runs):
        raise UserError("--static runs nothing. Leave out --record, --install and --runs.")
    for folder in {archive.submissions_folder(file) for file in files}:
        _check_folder(folder, record, runs)
    with open_workers(jobs, timeout) as workers:
        locks: dict[Path, Judged] = {}
        found = {}
        with progress("Checking", len(files)) as advance:
            for file in files:
                found[file] = inspect(file, locks)
                advance(1)
        cases = [each for each in found.values() if isinstance(each, Case)]
        if static:
            verdicts = {case: case.verdict("checked") for case in cases}
        else:
            limits = {"jobs": jobs, "timeout": timeout}
            options = [f"--{name}={value}" for name, value in limits.items() if value]
            verdicts = _rerun(cases, workers, runs, options if install else None)
    answers = [verdicts[each] if isinstance(each, Case) else each for each in found.values()]
    if record:
        _record(answers, {str(case.path): case for case in cases})
    return answers


def _check_folder(submissions: Path, record: bool, runs: Path | None) -> None:
    if record and submissions.name != SUBMISSIONS:
        raise UserError(f"--record is for files under {archive.ROOT / SUBMISSIONS}.")
    if record:
        read_record(submissions)  # A damaged record should stop the work before it starts.
    if record and runs and runs.resolve().is_relative_to(submissions.parent.resolve()):
        raise UserError("--runs must be outside the leaderboard's folder, where others write.")


def _rerun(
    cases: Sequence[Case], workers: Workers, runs: Path | None, install: Sequence[str] | None
) -> dict[Case, Verdict]:
    """``install`` holds the options for verifying in a throw-away environment, if that is asked."""
    here, elsewhere = [], defaultdict(list)
    for case in cases:
        if install is None or case.submission.built_in or missing_data(case.lock):
            here.append(case)
        else:
            elsewhere[case.submission.requirement].append(case)
    with tempfile.TemporaryDirectory(prefix="cybercl-") as scratch:
        verdicts = rerun(here, workers, runs or Path(scratch))
    for requirement, group in elsewhere.items():
        verdicts |= rerun_installed(requirement, group, install or [])
    return verdicts


def _record(verdicts: Sequence[Verdict], cases: dict[str, Case]) -> None:
    changes: dict[Path, dict[str, Verified | None]] = defaultdict(dict)
    censuses = {}
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    for each in verdicts:
        path = Path(each.file)
        folder, place = archive.submissions_folder(path), archive.place_of(path)
        if each.rerun:
            case = cases[each.file]
            kept = each.model_dump(include={"verdict", "score", "environment", "rerun"})
            if each.environment == case.submission.environment:
                kept["environment"] = None
            changes[folder][place] = Verified(sha256=case.sha256, date=today, **kept)
            censuses[census_path(folder.parent, case.submission.scenario)] = case
        elif each.verdict == "failed":
            changes[folder][place] = None
    for folder, entries in changes.items():
        note(f"Recorded in {amend_record(folder, entries)}")
    for path, case in censuses.items():
        take_census(load(case.lock), case.submission.scenario).keep(path)
