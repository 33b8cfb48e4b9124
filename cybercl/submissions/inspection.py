"""What can be checked in a submission without running any of its code."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cybercl.data.cards import cards
from cybercl.errors import UserError
from cybercl.running.scoring import from_counts
from cybercl.scenarios.lock import Lock
from cybercl.scenarios.recipe import recipes
from cybercl.score_names import metric_of, metric_specs
from cybercl.storage import Model
from cybercl.submissions.archive import (
    ROOT,
    SUBMISSIONS,
    describes,
    published_lock,
    submissions_folder,
)
from cybercl.submissions.submission import Submission, file_hash

ROUNDING = 1e-9

Outcome = Literal["exact", "consistent", "failed", "checked", "not-run"]
"""``checked`` passed the static checks, when only those were asked for."""


class Verdict(Model):
    file: str
    verdict: Outcome
    differences: list[str] = []
    remarks: list[str] = []
    score: float | None = None
    environment: dict[str, str] = {}
    """The mean ranking score of a re-run that bore the submission out, and where it ran."""


@dataclass(frozen=True, eq=False)
class Case:
    """A submission that passed the static checks."""

    path: Path
    sha256: str
    submission: Submission
    lock: Lock
    remarks: list[str] = field(default_factory=list)

    def verdict(self, outcome: Outcome, *differences: str) -> Verdict:
        return Verdict(
            file=str(self.path),
            verdict=outcome,
            differences=list(differences),
            remarks=self.remarks,
        )


def inspect(path: Path, locks: dict[Path, Lock]) -> Case | Verdict:
    """The case, or the verdict that it failed. ``locks`` keeps those that were read before."""
    try:
        submission = Submission.read(path)
        case = Case(path, file_hash(path), submission, _lock(path, submission, locks))
        if not path.absolute().match(f"{SUBMISSIONS}/{submission.place}"):
            case.remarks.append(
                f"On the leaderboard it belongs at {SUBMISSIONS}/{submission.place}."
            )
        faults = [*_declaration_faults(case), *_score_faults(submission)]
    except UserError as error:
        faults = [str(error)]
    return Verdict(file=str(path), verdict="failed", differences=faults) if faults else case


def _lock(path: Path, submission: Submission, locks: dict[Path, Lock]) -> Lock:
    scenario, folder = submission.scenario, submissions_folder(path)
    found = published_lock(scenario, folder.parent if folder.name == SUBMISSIONS else ROOT)
    if not found:
        raise UserError(
            f"The fingerprint is unknown: no lock of {scenario.title} is shipped or in locks/."
        )
    lock = locks[found] = locks.get(found) or Lock.read(found)
    if lock.scenario.in_orders(scenario.orders).fingerprint != scenario.fingerprint:
        raise UserError(f"The fingerprint is unknown: it is not that of {found}.")
    if not describes(lock, scenario):
        raise UserError(f"The scenario is not described as in its lock, {found}.")
    return lock


def _declaration_faults(case: Case) -> Iterator[str]:
    lock, strategy, scenario = case.lock, case.submission.strategy, case.submission.scenario
    shipped = [each for each in recipes() if each.shipped and each.name == scenario.name]
    if shipped and lock.recipe not in [each.on(scenario.data) for each in shipped]:
        yield f"The lock was not made from the shipped recipe of {scenario.name}."
    if (card := cards().get(scenario.data)) and card.synthetic != scenario.synthetic:
        yield f"{scenario.data} is {'' if card.synthetic else 'not '}synthetic."
    if scenario.orders and lock.plan.split == "time":
        yield "A timeline has only one task order."
    if strategy.track == "ranked" and lock.counts_as_all(strategy.stored_rows):
        yield "A strategy that keeps all rows is not in the ranked track."


def _score_faults(submission: Submission) -> Iterator[str]:
    specs = metric_specs()
    counted = {spec.name for spec in specs if spec.reads != "rows"}
    for run in submission.runs:
        true = from_counts(run.tally, specs)[1]
        if submission.scenario.rank_by not in run.scores:
            yield f"seed {run.seed}: {submission.scenario.rank_by} is missing."
        for name, value in run.scores.items():
            if metric_of(name) in counted and abs(value - true.get(name, float("inf"))) > ROUNDING:
                yield f"seed {run.seed}: {name} is {value}, but the counts give {true.get(name)}."
