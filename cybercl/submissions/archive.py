"""A leaderboard folder: submissions, the locks that they brought, and the maintainers' record."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal

from cybercl.errors import UserError
from cybercl.locking import exclusively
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
from cybercl.storage import Model, Stored, home
from cybercl.submissions.submission import Submission, file_hash

ROOT = SUBMITTED_LOCKS.parent
SUBMISSIONS = "submissions"
RECORD = "verified.json"


class Verified(Model):
    sha256: str
    verdict: Literal["exact", "consistent"]
    score: float | None
    """The mean ranking score of the maintainers' own runs."""
    date: str
    environment: dict[str, str]


class Record(Stored):
    """What the maintainers have re-run, by path under ``submissions``."""

    noun: ClassVar[str] = "record of verified submissions"

    files: dict[str, Verified] = {}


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


def read_record(submissions: Path) -> Record:
    """It lies beside ``submissions``, so that no file in there can pass for it."""
    path = submissions.parent / RECORD
    return Record.read(path) if submissions.name == SUBMISSIONS and path.exists() else Record()


def amend_record(submissions: Path, changes: Mapping[str, Verified | None]) -> Path:
    """Enters these verdicts. None strikes one out, as does a file that is gone or changed."""
    with exclusively(home() / ".recording"):
        files = {
            place: entry
            for place, entry in sorted((read_record(submissions).files | dict(changes)).items())
            if entry and (path := submissions / place).is_file() and file_hash(path) == entry.sha256
        }
        Record(files=files).write(submissions.parent / RECORD)
    return submissions.parent / RECORD


def published_lock(scenario: ScenarioInfo, root: Path) -> Path | None:
    """The shipped lock of this scenario and dataset, or else the one that was submitted first."""
    folders = published_folders(root / SUBMITTED_LOCKS.name)
    return next(iter(find_locks(scenario.name, scenario.data, folders)), None)


def describes(lock: Lock, scenario: ScenarioInfo) -> bool:
    return lock.scenario.in_orders(scenario.orders).model_dump() == scenario.model_dump()


def read_rows(folder: Path, score: str | None = None) -> list[Row]:
    """The folder's submissions. ``score`` is worked out from the counts where it is not stored."""
    submissions = submissions_folder(folder)
    record = read_record(submissions).files
    rows = []
    for path in submission_files(folder):
        try:
            submission = Submission.read(path)
        except UserError as error:
            note(f"Skipped a submission. {error}")
            continue
        place = path.absolute().relative_to(submissions).as_posix()
        entry = record.get(place)
        credit = Credit(submission.author, submission.paper, submission.requirement, place)
        if entry and entry.sha256 == file_hash(path):
            credit = replace(credit, verified=entry.verdict, verified_score=entry.score)
        rows.append(Row(submission.results(), credit, not credit.verified))
    rows += _floors(rows)
    return [_with_score(row, score) for row in rows] if score else rows


def _with_score(row: Row, score: str) -> Row:
    specs = [spec for spec in metric_specs() if spec.name == metric_of(score)]
    runs = [
        r.model_copy(update={"scores": from_counts(r.tally, specs)[1] | r.scores}) for r in row.runs
    ]
    return replace(row, runs=runs)


def _floors(rows: Iterable[Row]) -> list[Row]:
    """For each board with no baseline, the scores of flagging nothing, from the test totals."""
    boards = {board_key(row.scenario): row for row in rows}
    covered = {board_key(row.scenario) for row in rows if row.strategy.baseline}
    strategy = StrategyInfo(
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
    return [
        Row([_flagging_nothing(run, strategy) for run in row.runs])
        for key, row in boards.items()
        if key not in covered
    ]


def _flagging_nothing(run: Result, strategy: StrategyInfo) -> Result:
    zeros, classes = [0] * len(run.tally.tested), run.tally.confusion
    confusion = classes and [[sum(row)] + [0] * (len(row) - 1) for row in classes]
    tally = run.tally.model_copy(
        update={"caught": zeros, "false_alarms": zeros, "confusion": confusion}
    )
    scores = from_counts(tally, metric_specs())[1]
    return run.model_copy(
        update={
            "strategy": strategy,
            "seconds": 0,
            "state_bytes": 0,
            "scores": scores,
            "tally": tally,
        }
    )
