"""From finished runs to submissions."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, distribution
from operator import attrgetter
from pathlib import Path

from pydantic import ValidationError

from cybercl import registry
from cybercl.code_keys import source_hash
from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.registry import ENGINE
from cybercl.results.boards import read_results
from cybercl.results.rows import Row, rows_from
from cybercl.running.grid import SEEDS
from cybercl.running.result import StrategyInfo
from cybercl.scenarios.lock import SUBMITTED_LOCKS, Lock, ScenarioInfo, find_locks
from cybercl.scenarios.recipe import own_folder, recipes
from cybercl.score_names import is_summary, metric_of, metric_specs
from cybercl.specs import StrategySpec
from cybercl.storage import explain, write_text
from cybercl.submissions.archive import SUBMISSIONS, describes, published_lock
from cybercl.submissions.submission import MOST_BYTES, REQUIREMENT, Submission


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
    strategies: Sequence[str] = (),
    scenarios: Sequence[str] = (),
    data: str | None = None,
) -> list[Path]:
    """Writes a submission for each complete entry in ``out``, and any lock that they bring."""
    rows = _chosen(out, strategies, [Path(name).stem for name in scenarios], data)
    beside = [Path(name).parent for name in scenarios if name.endswith(".toml")]
    submissions: dict[Path, Submission] = {}
    locks: dict[Path, str] = {}
    refused: list[tuple[Row, str]] = []
    for row in rows:
        try:
            _check_ready(row)
            brought = _lock_to_bring(row.scenario, root, beside)
        except UserError as error:
            refused.append((row, f"{_title(row)} {error}"))
            continue
        submission = _submission(row, claim)
        submissions[root / SUBMISSIONS / submission.place] = submission
        if brought:
            locks[root / SUBMITTED_LOCKS.name / brought.name] = brought.read_text(encoding="utf-8")
    ready = {name for each in submissions.values() for name in _names(each)}
    asked = {*strategies, *(Path(name).stem for name in scenarios)}
    fatal = [why for row, why in refused if not ready or _names(row) & (asked - ready)]
    if fatal:
        raise UserError("\n".join(fatal[:10]))
    for path, submission in submissions.items():
        _check_free(path, submission)
    for _, why in refused:
        note(f"Left out: {why}")
    for requirement in sorted({s.requirement for s in submissions.values() if not s.built_in}):
        if "==" in requirement and not claim.requirement:
            note(
                f"Maintainers will install {requirement} from the package index. If you have not "
                "published it there, submit again with --requirement git+https://HOST/REPO@COMMIT."
            )
    texts = locks | {path: submission.to_json() for path, submission in submissions.items()}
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
    specs = [spec for spec in registry.specs(StrategySpec) if spec.name == strategy.name]
    edited = specs and strategy.source_hash not in map(source_hash, specs)
    if edited and strategy.package != ENGINE:
        raise UserError("was run before its code last changed. Run it again.")


def _lock_to_bring(scenario: ScenarioInfo, root: Path, beside: Sequence[Path]) -> Path | None:
    if published := published_lock(scenario, root):
        if describes(Lock.read(published), scenario):
            return None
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


def _submission(row: Row, claim: Claim) -> Submission:
    strategy = row.strategy
    trials = strategy.tuning_trials if claim.tuning_trials is None else claim.tuning_trials
    kept = _kept_scores(row)
    runs = [
        run.model_dump(include={"seed", "order", "seconds", "state_bytes"})
        | {"scores": {name: run.scores[name] for name in kept}, "tally": run.tally.model_dump()}
        for run in row.runs
        if run.seed < SEEDS
    ]
    values = {
        "author": claim.author.strip(),
        "paper": claim.paper.strip(),
        "requirement": _requirement(strategy, claim.requirement),
        "scenario": row.scenario.model_dump(),
        "strategy": strategy.model_dump() | {"tuning_trials": trials},
        "environment": row.environment,
        "runs": runs,
    }
    try:
        submission = Submission.model_validate(values)
    except ValidationError as error:
        raise UserError(f"{_title(row)} cannot be submitted. {explain(error)}.") from error
    if len(submission.to_json().encode()) > MOST_BYTES:
        raise UserError(f"{_title(row)} would take more than 5 MB. Use fewer --orders.")
    return submission


def _kept_scores(row: Row) -> list[str]:
    """Final scores, and the main metrics' summaries, as far as a maintainer can compute them."""
    rank_by = row.scenario.rank_by
    owners = (ENGINE, row.strategy.package)
    specs = [s for s in metric_specs() if registry.release_of(s)[0] in owners or s.name == rank_by]
    main = {rank_by, *(spec.name for spec in specs if spec.heading)}
    return [
        name
        for name in row.runs[0].scores
        if metric_of(name) in {spec.name for spec in specs}
        and (not is_summary(name) or name.rpartition(".")[0] in main)
        and all(name in run.scores for run in row.runs)
    ]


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
    if path.exists() and (author := Submission.read(path).author) != submission.author:
        raise UserError(
            f"{path} is the submission of {author!r}. Choose yours with --strategy and "
            "--scenario, or delete that file to replace it."
        )


def _names(entry: Row | Submission) -> set[str]:
    return {entry.strategy.name, entry.scenario.name}


def _title(row: Row) -> str:
    return f"{row.strategy.name} on {row.scenario.title}"
