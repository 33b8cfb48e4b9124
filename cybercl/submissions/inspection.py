"""What can be checked in a submission without running any of its code."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from cybercl import registry
from cybercl.data.cards import cards
from cybercl.errors import UserError
from cybercl.running.scoring import from_counts
from cybercl.scenarios.lock import Lock
from cybercl.scenarios.recipe import recipes
from cybercl.score_names import metric_of, metric_specs
from cybercl.storage import Model
from cybercl.submissions.archive import (
    ROOT,
    describes,
    published_lock,
    submissions_folder,
)
from cybercl.submissions.record import Agreement, Rerun
from cybercl.submissions.runs import DECIMALS
from cybercl.submissions.submission import SUBMISSIONS, Submission, file_hash

ROUNDING = 10.0**-DECIMALS

Outcome = Literal[Agreement, "failed", "checked", "not-run"]
"""``checked`` passed the static checks, when only those were asked for."""


class Verdict(Model):
    file: str
    verdict: Outcome
    differences: list[str] = []
    remarks: list[str] = []
    score: float | None = None
    environment: dict[str, str] = {}
    """The mean ranking score of the re-run, and where it ran."""
    rerun: Rerun | None = None


@dataclass(frozen=True, eq=False)
class Case:
    """A submission that passed the static checks."""

    path: Path
    sha256: str
    submission: Submission
    format_1: bool
    lock_path: Path
    lock: Lock
    remarks: list[str] = field(default_factory=list)

    @property
    def shipped(self) -> bool:
        """Its lock came with cybercl. One that a plugin brings is as open to choice as any."""
        own = [offer.item for offer in registry.offers() if offer.package.name == registry.ENGINE]
        return any(isinstance(item, Path) and self.lock_path.is_relative_to(item) for item in own)

    def verdict(self, outcome: Outcome, *differences: str) -> Verdict:
        return Verdict(
            file=str(self.path),
            verdict=outcome,
            differences=list(differences),
            remarks=self.remarks,
        )


class Judged(NamedTuple):
    """A lock, and what is wrong with it. A board's submissions share that work."""

    lock: Lock
    faults: list[str]


def inspect(path: Path, locks: dict[Path, Judged]) -> Case | Verdict:
    """The case, or the verdict that it failed. ``locks`` keeps those that were read before."""
    try:
        submission = Submission.read(path)
        found = _lock_path(path, submission, locks)
        lock, lock_faults = locks[found]
        case = Case(path, file_hash(path), submission, format_of(path) == 1, found, lock)
        if not path.absolute().match(f"{SUBMISSIONS}/{submission.place}"):
            case.remarks.append(
                f"On the leaderboard it belongs at {SUBMISSIONS}/{submission.place}."
            )
        faults = [*lock_faults, *_score_faults(submission)]
        if submission.scenario.orders and lock.has_one_order:
            faults.append("A timeline has only one task order.")
    except UserError as error:
        faults = [str(error)]
    return Verdict(file=str(path), verdict="failed", differences=faults) if faults else case


def format_of(path: Path) -> object:
    """Of a file that has been read without fault."""
    return json.loads(path.read_text(encoding="utf-8", errors="replace")).get("format")


def _lock_path(path: Path, submission: Submission, locks: dict[Path, Judged]) -> Path:
    scenario, folder = submission.scenario, submissions_folder(path)
    found = published_lock(scenario, folder.parent if folder.name == SUBMISSIONS else ROOT)
    if not found:
        raise UserError(
            f"The fingerprint is unknown: no lock of {scenario.title} is shipped or in locks/."
        )
    if found not in locks:
        lock = Lock.read(found)
        locks[found] = Judged(lock, list(_lock_faults(lock)))
    lock = locks[found].lock
    if lock.scenario.in_orders(scenario.orders).fingerprint != scenario.fingerprint:
        raise UserError(f"The fingerprint is unknown: it is not that of {found}.")
    if not describes(lock, scenario):
        raise UserError(f"The scenario is not described as in its lock, {found}.")
    return found


def _lock_faults(lock: Lock) -> Iterator[str]:
    scenario = lock.scenario
    shipped = [each for each in recipes() if each.shipped and each.name == scenario.name]
    if shipped and lock.recipe not in [each.on(scenario.data) for each in shipped]:
        yield f"The lock was not made from the shipped recipe of {scenario.name}."
    if (card := cards().get(scenario.data)) and card.synthetic != scenario.synthetic:
        yield f"{scenario.data} is {'' if card.synthetic else 'not '}synthetic."


def _score_faults(submission: Submission) -> Iterator[str]:
    named = set(map(metric_of, submission.runs.scores))
    specs = [spec for spec in metric_specs() if spec.name in named]
    counted = {spec.name for spec in specs if spec.reads in ("counts", "confusion")}
    for run in submission.results():
        true = from_counts(run.tally, specs)[1]
        if submission.scenario.rank_by not in run.scores:
            yield f"seed {run.seed}: {submission.scenario.rank_by} is missing."
        for name, value in run.scores.items():
            if metric_of(name) in counted and abs(value - true.get(name, float("inf"))) > ROUNDING:
                yield f"seed {run.seed}: {name} is {value}, but the counts give {true.get(name)}."
