"""A leaderboard folder: submissions, the locks that they brought, and the maintainers' record."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.results.rows import Credit, Row, board_key
from cybercl.running.result import Result, StrategyInfo
from cybercl.running.scoring import from_counts
from cybercl.scenarios.lock import (
    SUBMITTED_LOCKS,
    Lock,
    ScenarioInfo,
    find_locks,
    published_folders,
)
from cybercl.score_names import metric_of, metric_specs
from cybercl.submissions.record import Verified, read_record
from cybercl.submissions.submission import SUBMISSIONS, Submission, file_hash

ROOT = SUBMITTED_LOCKS.parent

FLOOR = StrategyInfo(
    name="always-benign",
    track="ranked",
    baseline=True,
    stored_rows=0,
    package="",
    version="",
    source_hash="",
    parameters={},
    changed={},
    tuning_trials=0,
)


def submissions_folder(path: Path) -> Path:
    """The ``submissions`` folder in or above the path. Failing that, the path's own folder."""
    path = path.absolute()
    if (path / SUBMISSIONS).is_dir():
        return path / SUBMISSIONS
    above = (folder for folder in (path, *path.parents[:2]) if folder.name == SUBMISSIONS)
    return next(above, path if path.is_dir() else path.parent)


def submission_files(path: Path) -> list[Path]:
    if not path.exists():
        raise UserError(f"There is nothing at {path}. `cybercl submit` writes submissions.")
    folder = path / SUBMISSIONS if (path / SUBMISSIONS).is_dir() else path
    return sorted(folder.rglob("*.json")) if folder.is_dir() else [path]


def place_of(path: Path) -> str:
    return path.absolute().relative_to(submissions_folder(path)).as_posix()


def published_lock(scenario: ScenarioInfo, root: Path) -> Path | None:
    """The shipped lock of this scenario and dataset, or else the one that was submitted first."""
    folders = published_folders(root / SUBMITTED_LOCKS.name)
    return next(iter(find_locks(scenario.name, scenario.data, folders)), None)


def describes(lock: Lock, scenario: ScenarioInfo) -> bool:
    return lock.scenario.in_orders(scenario.orders).model_dump() == scenario.model_dump()


def read_rows(folder: Path, score: str | None = None) -> list[Row]:
    """The folder's submissions, as ``completed`` leaves them."""
    return completed(submitted_rows(submissions_folder(folder), submission_files(folder)), score)


def submitted_rows(submissions: Path, files: Sequence[Path]) -> list[Row]:
    """A row for each of these files of a ``submissions`` folder that can be read."""
    record = read_record(submissions).files if files else {}
    rows = []
    for path in files:
        try:
            submission = Submission.read(path)
        except UserError as error:
            note(f"Skipped a submission. {error}")
            continue
        place = path.absolute().relative_to(submissions.absolute()).as_posix()
        mark = record.get(place)
        if mark and mark.sha256 != file_hash(path):
            mark = None
        rows.append(_row(submission, place, mark))
    return rows


def completed(rows: Sequence[Row], score: str | None = None) -> list[Row]:
    """With a baseline on each board of submissions, and ``score`` worked out from the counts."""
    rows = [*rows, *_floors(rows)]
    return [_with_score(row, score) for row in rows] if score else list(rows)


def _row(submission: Submission, place: str, mark: Verified | None) -> Row:
    credit = Credit(submission.author, submission.paper, submission.requirement, place)
    if mark:
        credit = replace(credit, verified_score=mark.score)
    if not (mark and mark.rerun):
        return Row(submission.results(), credit, unverified=True)
    runs, spec = mark.rerun.results(submission, mark.environment), mark.rerun.spec(submission)
    return Row(runs, replace(credit, verified=mark.verdict), declared=spec)


def _with_score(row: Row, score: str) -> Row:
    if row.has(score):
        return row
    specs = [spec for spec in metric_specs() if spec.name == metric_of(score)]
    runs = [
        run.model_copy(update={"scores": from_counts(run.tally, specs)[1] | run.scores})
        for run in row.runs
    ]
    return replace(row, runs=runs)


def _floors(rows: Iterable[Row]) -> list[Row]:
    """The scores of flagging nothing, from the test totals: verified ones, if there are any."""
    sources: dict[object, Row] = {}
    covered = set()
    for row in sorted(rows, key=lambda row: row.unverified):
        key = board_key(row.scenario)
        if row.credit:
            sources.setdefault(key, row)
        if row.strategy.baseline and (not row.unverified or sources.get(key, row).unverified):
            covered.add(key)
    return [
        Row([_flagging_nothing(run) for run in row.runs], unverified=row.unverified)
        for key, row in sources.items()
        if key not in covered
    ]


def _flagging_nothing(run: Result) -> Result:
    zeros, classes = [0] * len(run.tally.tested), run.tally.confusion
    confusion = classes and [[sum(row)] + [0] * (len(row) - 1) for row in classes]
    tally = run.tally.model_copy(
        update={"caught": zeros, "false_alarms": zeros, "confusion": confusion}
    )
    changes = {"strategy": FLOOR, "environment": {}, "seconds": 0, "state_bytes": 0}
    scores = from_counts(tally, metric_specs())[1]
    return run.model_copy(update=changes | {"tally": tally, "scores": scores})
