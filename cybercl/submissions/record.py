"""The maintainers' record. It holds their own runs, which are what a verified entry shows."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Literal

from cybercl.locking import exclusively
from cybercl.progress import note
from cybercl.running.result import Result, StrategyInfo
from cybercl.specs import StrategySpec
from cybercl.storage import Model, Stored
from cybercl.submissions.runs import Runs, laid_out
from cybercl.submissions.submission import SUBMISSIONS, Submission, file_hash

RECORD = "verified.json"

Agreement = Literal["exact", "consistent", "differs"]
"""How a claim compares with the re-run."""


class Rerun(Model):
    """None stands for what the submission says, which the record's checksum fixes."""

    strategy: StrategyInfo | None
    multiclass: bool
    labels: bool
    """As its spec declares. They decide which boards it could enter."""
    seconds: list[float]
    runs: Runs | None
    """None where they differ in their times alone."""

    def spec(self, submission: Submission) -> StrategySpec:
        strategy = self.strategy or submission.strategy
        told = strategy.track == "told-task"
        return StrategySpec(
            strategy.name, "", task_aware=told, multiclass=self.multiclass, labels=self.labels
        )

    def results(self, submission: Submission, environment: dict[str, str] | None) -> list[Result]:
        runs = self.runs or submission.runs.model_copy(update={"seconds": self.seconds})
        strategy = self.strategy or submission.strategy
        return runs.results(submission.scenario, strategy, environment or submission.environment)


class Verified(Model):
    sha256: str
    verdict: Agreement
    score: float | None
    """The mean ranking score of the maintainers' own runs."""
    date: str
    environment: dict[str, str] | None
    """None where it is the submission's."""
    rerun: Rerun | None = None
    """Format 1 kept none, so its entries count as unverified until they are run again."""


class Record(Stored):
    """What the maintainers have re-run, by path under ``submissions``."""

    noun: ClassVar[str] = "record of verified submissions"

    format: int = 2
    files: dict[str, Verified] = {}

    def to_json(self) -> str:
        return laid_out(self.model_dump(mode="json")) + "\n"


def read_record(submissions: Path) -> Record:
    """It lies beside ``submissions``, so that no file in there can pass for it."""
    path = submissions.parent / RECORD
    return Record.read(path) if submissions.name == SUBMISSIONS and path.exists() else Record()


def amend_record(submissions: Path, changes: Mapping[str, Verified | None]) -> Path:
    """Enters these verdicts. None strikes one out, as does a file that is gone or changed."""
    with exclusively(submissions.parent / ".cybercl-lock"):
        before, files = read_record(submissions).files, {}
        for place, entry in sorted((before | dict(changes)).items()):
            path = submissions / place
            if entry and path.is_file() and file_hash(path) == entry.sha256:
                files[place] = entry
        Record(files=files).write(submissions.parent / RECORD)
    if struck := before.keys() - files.keys():
        note(f"Struck {len(struck)} from the record that failed, or are gone or changed.")
    return submissions.parent / RECORD
