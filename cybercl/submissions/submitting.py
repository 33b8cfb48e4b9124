"""From finished runs to submissions."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, distribution
from operator import attrgetter
from pathlib import Path

from pydantic import ValidationError

from cybercl.code_keys import source_hash
from cybercl.errors import UserError
from cybercl.locking import exclusively
from cybercl.progress import note
from cybercl.registry import ENGINE
from cybercl.results.boards import read_results
from cybercl.results.rows import Row, installed_spec, rows_from
from cybercl.running.grid import SEEDS
from cybercl.running.result import StrategyInfo
from cybercl.scenarios.lock import SUBMITTED_LOCKS, Lock, ScenarioInfo, find_locks
from cybercl.scenarios.recipe import own_folder, recipes
from cybercl.storage import explain, write_text
from cybercl.submissions.archive import describes, published_lock
from cybercl.submissions.conformance import conformance_faults
from cybercl.submissions.rerunning import entry_for, missing_data
from cybercl.submissions.runs import Runs
from cybercl.submissions.submission import (
    MOST_BYTES,
    REQUIREMENT,
    SUBMISSIONS,
    Submission,
    published_strategy,
)
from cybercl.workers.jobs import Workers


@dataclass(frozen=True)
class Claim:
    """What only the author can say."""

    author: str
    paper: str = ""
    requirement: str | None = None
    tuning_trials: int | None = None


def submit(
    out: Path,
    root: Path,
    claim: Claim,
    workers: Workers,
    strategies: Sequence[str] = (),
    scenarios: Sequence[str] = (),
    data: str | None = None,
) -> list[Path]:
    """Submits the entries in ``out`` that have these names, or all. A scenario may be a path."""
    names = [Path(name).stem for name in scenarios]
    rows = _chosen(out, strategies, names, data)
    beside = [Path(name).parent for name in scenarios if name.endswith(".toml")]
    return submit_rows(rows, root, claim, workers, [*strategies, *names], beside)


def submit_rows(
    rows: Sequence[Row],
    root: Path,
    claim: Claim,
    workers: Workers,
    asked: Sequence[str] = (),
    beside: Sequence[Path] = (),
) -> list[Path]:
    """Writes a submission for each complete row, and any lock that they bring.

    It is an error if no row is fit, or none of a name in ``asked``. ``beside`` may hold locks.
    """
    refused: dict[Row, str] = {}
    drafts: dict[Row, Submission] = {}
    by_lock: dict[Path, list[Row]] = defaultdict(list)
    paths: dict[str, Path] = {}
    for row in rows:
        try:
            _check_ready(row)
            board = f"{row.scenario.title} {row.scenario.fingerprint}"
            paths[board] = paths.get(board) or _lock_of(row.scenario, root, beside)
        except UserError as error:
            refused[row] = str(error)
            continue
        drafts[row] = _submission(row, claim)
        by_lock[paths[board]].append(row)
    locks: dict[Path, str] = {}
    for path, group in by_lock.items():
        refused |= _failing_checks(Lock.read(path), group, workers)
        if set(group) - refused.keys() and not published_lock(group[0].scenario, root):
            place = root / SUBMITTED_LOCKS.name / path.name
            if locks.setdefault(place, path.read_text("utf-8")) != path.read_text("utf-8"):
                raise UserError(f"Two locks are called {path.name}. Choose one with --scenario.")
    submissions = {
        root / SUBMISSIONS / each.place: each for row, each in drafts.items() if row not in refused
    }
    ready = {name for each in submissions.values() for name in _names(each)}
    unmet = set(asked) - ready
    reasons = {row: f"{_title(row)} {why}" for row, why in refused.items()}
    fatal = [why for row, why in reasons.items() if not ready or _names(row) & unmet]
    if fatal:
        raise UserError("\n".join(fatal[:10]))
    for why in reasons.values():
        note(f"Left out: {why}")
    for requirement in sorted({s.requirement for s in submissions.values() if not s.built_in}):
        if "==" in requirement and not claim.requirement:
            note(
                f"Maintainers will install {requirement} from the package index. If you have not "
                "published it there, submit again with --requirement git+https://HOST/REPO@COMMIT."
            )
    texts = locks | {path: submission.to_json() for path, submission in submissions.items()}
    with exclusively(root / ".cybercl-lock"):
        for path, submission in submissions.items():
            _check_free(path, submission)
        for path in locks:
            if path.exists():
                raise UserError(f"{path} has been written meanwhile. Submit again.")
        for path, text in texts.items():
            write_text(path, text)
    return list(texts)


def _chosen(
    out: Path, strategies: Sequence[str], scenarios: Sequence[str], data: str | None
) -> list[Row]:
    rows = rows_from(read_results(out, cells=False))
    if not rows:
        raise UserError(f"{out} has no finished runs. Use `cybercl run` first, or give --out.")
    for kind, names, name_of in (
        ("dataset", [data] if data else [], attrgetter("scenario.data")),
        ("scenario", scenarios, attrgetter("scenario.name")),
        ("strategy", strategies, attrgetter("strategy.name")),
    ):
        present = {name_of(row) for row in rows}
        if absent := set(names) - present:
            error = UserError.unknown(f"{kind} among the runs in {out}:", min(absent), present)
            raise UserError(f"{error} `cybercl run` makes the runs.")
        rows = [row for row in rows if not names or name_of(row) in names]
    return rows


def _check_ready(row: Row) -> None:
    strategy = row.strategy
    if not strategy.package:
        raise UserError("is a class that nobody can install. `cybercl plugin new` packages one.")
    if missing := sorted(set(range(SEEDS)) - set(row.seeds)):
        raise UserError(
            f"lacks seed {', '.join(map(str, missing))}. A submission needs the standard five "
            f"seeds: run it again with --seeds {SEEDS}."
        )
    spec = installed_spec(strategy)
    if not spec:
        raise UserError(f"cannot be checked, as no installed {strategy.package} offers it.")
    if strategy.package != ENGINE and strategy.source_hash != source_hash(spec):
        raise UserError("was run before its code last changed. Run it again.")


def _lock_of(scenario: ScenarioInfo, root: Path, beside: Sequence[Path]) -> Path:
    if published := published_lock(scenario, root):
        if describes(Lock.read(published), scenario):
            return published
        raise UserError(
            f"was run on another lock than {published}. Run it again from the folder that holds "
            f"{SUBMITTED_LOCKS.parent}/, and it will replay that one."
        )
    folders = [*beside, SUBMITTED_LOCKS, own_folder(), *(each.path.parent for each in recipes())]
    for path in find_locks(scenario.name, scenario.data, [*folders, Path()]):
        if describes(Lock.read(path), scenario):
            return path
    raise UserError(
        "has no lock here. If the recipe is your own, give its path with --scenario. If it was "
        "frozen anew, run it again."
    )


def _failing_checks(lock: Lock, rows: Sequence[Row], workers: Workers) -> dict[Row, str]:
    if reason := missing_data(lock):
        return dict.fromkeys(rows, f"cannot be checked. {reason}")
    entries, refused = {}, {}
    for row in rows:
        assert row.spec
        try:
            entries[row] = entry_for(row.spec, row.strategy, lock, workers)
        except UserError as error:
            refused[row] = f"cannot be checked. {error}"
    faults = conformance_faults(lock, list(entries.values()), workers)
    for row, fault in zip(entries, faults, strict=True):
        if fault:
            refused[row] = f"is refused: {fault}"
    return refused


def _submission(row: Row, claim: Claim) -> Submission:
    declared = row.strategy.tuning_trials if claim.tuning_trials is None else claim.tuning_trials
    try:
        submission = Submission.model_validate(
            {
                "author": claim.author.strip(),
                "paper": claim.paper.strip(),
                "requirement": _requirement(row.strategy, claim.requirement),
                "scenario": row.scenario.model_dump(),
                "strategy": published_strategy(row, declared).model_dump(),
                "environment": row.environment,
                "runs": Runs.of(row),
            }
        )
    except ValidationError as error:
        raise UserError(f"{_title(row)} cannot be submitted. {explain(error)}.") from error
    if len(submission.to_json().encode()) > MOST_BYTES:
        raise UserError(f"{_title(row)} would take more than 5 MB. Use fewer --orders.")
    return submission


def _requirement(strategy: StrategyInfo, given: str | None) -> str:
    package, pinned = strategy.package, f"{strategy.package}=={strategy.version}"
    if package == ENGINE:
        return pinned
    if given:
        requirement = f"{package} @ {given}" if re.match(r"[\w+]+://", given) else given
        if not re.match(REQUIREMENT, requirement):
            raise UserError(
                f"--requirement takes {pinned}, or an https address with no user or password, "
                "such as git+https://HOST/REPO@COMMIT."
            )
        return requirement
    try:
        origin = json.loads(distribution(package).read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return pinned
    address = re.sub(r"//[^/]*@", "//", origin.get("url", ""), count=1)
    if vcs := origin.get("vcs_info"):
        address = f"{vcs['vcs']}+{address}@{vcs['commit_id']}"
    address += f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    requirement = f"{package} @ {address}"
    # A query may hold an access token.
    return requirement if re.match(REQUIREMENT, requirement) and "?" not in address else pinned


def _check_free(path: Path, submission: Submission) -> None:
    """An author's own file for the same entry is replaced, and nothing else."""
    if not path.exists():
        return
    earlier = Submission.read(path)
    if (author := earlier.author) != submission.author:
        raise UserError(
            f"{path} is the submission of {author!r}. Choose yours with --strategy and "
            "--scenario, or delete that file to replace it."
        )
    if (earlier.place, earlier.strategy.package) != (submission.place, submission.strategy.package):
        raise UserError(f"{path} holds another entry, and is left alone. Move it or delete it.")


def _names(entry: Row | Submission) -> set[str]:
    return {entry.strategy.name, entry.scenario.name}


def _title(row: Row) -> str:
    return f"{row.strategy.name} on {row.scenario.title}"
