"""Verdicts on submissions: first the static checks, then the re-run."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from cybercl.errors import UserError
from cybercl.progress import note, progress
from cybercl.scenarios.lock import Lock
from cybercl.submissions import archive
from cybercl.submissions.inspection import Case, Verdict, inspect
from cybercl.submissions.installing import rerun_installed
from cybercl.submissions.rerunning import missing_data, rerun
from cybercl.workers.opening import open_workers


def verify(
    paths: Iterable[Path],
    *,
    static: bool = False,
    install: bool = False,
    record: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
) -> list[Verdict]:
    """A verdict for each submission at or under the paths."""
    files = list(dict.fromkeys(file for path in paths for file in archive.submission_files(path)))
    if not files:
        raise UserError("There is no submission there. `cybercl submit` writes them.")
    if static and (record or install):
        raise UserError("--static runs nothing, so it goes with neither --record nor --install.")
    for file in files if record else []:
        if (folder := archive.submissions_folder(file)).name != archive.SUBMISSIONS:
            raise UserError(f"--record is for files under {archive.ROOT / archive.SUBMISSIONS}.")
        archive.read_record(folder)  # A damaged record should stop the work before it starts.
    locks: dict[Path, Lock] = {}
    found = []
    with progress("Checking", len(files)) as advance:
        for file in files:
            found.append(inspect(file, locks))
            advance(1)
    cases = [each for each in found if isinstance(each, Case)]
    if static:
        verdicts = {case: case.verdict("checked") for case in cases}
    else:
        verdicts = _rerun(cases, install, jobs, timeout)
    if record:
        _record(verdicts)
    return [verdicts[each] if isinstance(each, Case) else each for each in found]


def _rerun(
    cases: Sequence[Case], install: bool, jobs: int | None, timeout: float | None
) -> dict[Case, Verdict]:
    here, elsewhere = [], defaultdict(list)
    for case in cases:
        if install and not case.submission.built_in and not missing_data(case):
            elsewhere[case.submission.requirement].append(case)
        else:
            here.append(case)
    with open_workers(jobs, timeout) as workers:
        verdicts = rerun(here, workers)
    options = [
        f"--{name}={value}" for name, value in (("jobs", jobs), ("timeout", timeout)) if value
    ]
    for requirement, group in elsewhere.items():
        verdicts |= rerun_installed(requirement, group, options)
    return verdicts


def _record(verdicts: dict[Case, Verdict]) -> None:
    changes: dict[Path, dict[str, archive.Verified | None]] = defaultdict(dict)
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    for case, each in verdicts.items():
        folder, place = archive.submissions_folder(case.path), archive.place_of(case.path)
        if each.verdict == "exact" or each.verdict == "consistent":
            changes[folder][place] = archive.Verified(
                sha256=case.sha256,
                verdict=each.verdict,
                score=each.score,
                date=today,
                environment=each.environment,
            )
        elif each.verdict == "failed":
            changes[folder][place] = None
    for folder, entries in changes.items():
        note(f"Recorded in {archive.amend_record(folder, entries)}")
