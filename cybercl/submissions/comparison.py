"""How far a claim is from the re-run. This only informs: boards show the re-run."""

from collections.abc import Iterator
from statistics import fmean

from cybercl.results.rows import Row
from cybercl.running.result import StrategyInfo
from cybercl.specs import StrategySpec
from cybercl.submissions.inspection import ROUNDING, Case, Verdict
from cybercl.submissions.record import Agreement, Rerun
from cybercl.submissions.runs import Runs
from cybercl.submissions.submission import published_strategy

TOLERANCE = 0.025
"""How far the mean ranking score may be from the claim, for the two to be called consistent."""
SLOWER = 3
"""Machines differ, so a time is remarked on only when it is so many times another."""


def compare(case: Case, row: Row, spec: StrategySpec) -> Verdict:
    """``row`` holds the re-run."""
    submission, rank_by = case.submission, row.scenario.rank_by
    if not row.has(rank_by):
        return case.verdict("failed", f"The re-run did not measure {rank_by}.")
    strategy, runs = published_strategy(row, submission.strategy.tuning_trials), Runs.of(row)
    claim = Row(submission.results())
    misstated = list(_misstated(submission.strategy, strategy))
    omitted = [name for name in runs.scores if name not in submission.runs.scores]
    if omitted:
        misstated.append(f"{len(omitted)} scores were left out, such as {omitted[0]}.")
    moved = list(_moved(claim, row))
    if submission.runs.state_bytes != runs.state_bytes:
        resized = f"The state has {row.state_bytes} bytes here, not {claim.state_bytes}."
        near = abs((row.state_bytes or 0) - (claim.state_bytes or 0)) <= (row.state_bytes or 0) / 10
        (moved if near and not _is_dated(case, strategy) else misstated).append(resized)
    if _is_dated(case, strategy):
        case.remarks.extend(misstated)
        misstated = []
    if max(row.seconds, claim.seconds) > SLOWER * min(row.seconds, claim.seconds) + 0.1:
        case.remarks.append(f"A run takes {row.seconds:.2f} s here, not {claim.seconds:.2f} s.")

    score = round(_mean(row, rank_by), 10)
    agreement: Agreement = "consistent" if moved else "exact"
    if misstated or abs(_mean(claim, rank_by) - score) > TOLERANCE:
        agreement = "differs"
    same = runs == submission.runs.model_copy(update={"seconds": runs.seconds})
    rerun = Rerun(
        strategy=None if dict(strategy) == dict(submission.strategy) else strategy,
        multiclass=spec.multiclass,
        labels=spec.labels,
        seconds=runs.seconds,
        runs=None if same else runs,
    )
    return case.verdict(agreement, *misstated, *moved).model_copy(
        update={"score": score, "environment": row.environment, "rerun": rerun}
    )


def _is_dated(case: Case, true: StrategyInfo) -> bool:
    """Another release made it, whose defaults, metrics and pickles were others."""
    return case.format_1 or true.source_hash != case.submission.strategy.source_hash


def _misstated(claimed: StrategyInfo, true: StrategyInfo) -> Iterator[str]:
    for name in ("track", "stored_rows", "baseline", "parameters", "changed", "tuning_trials"):
        if getattr(true, name) != getattr(claimed, name):
            yield f"{name} is {getattr(true, name)}, and {getattr(claimed, name)} was submitted."


def _moved(claim: Row, row: Row) -> Iterator[str]:
    pairs = list(zip(claim.runs, row.runs, strict=True))
    differing = sum(dict(claimed.tally) != dict(true.tally) for claimed, true in pairs)
    if differing:
        yield f"The counts differ in {differing} of {len(pairs)} runs."
    for name in sorted(claim.runs[0].scores, key=lambda name: name != row.scenario.rank_by):
        if not row.has(name):
            yield f"{name} was submitted, and is not measured here."
        elif any(abs(a.scores[name] - b.scores[name]) > ROUNDING for a, b in pairs):
            true = _mean(row, name)
            gap = _mean(claim, name) - true
            yield f"Mean {name} is {true:.4f} here, and {gap:+.2g} from that as submitted."


def _mean(row: Row, score: str) -> float:
    return fmean(run.scores[score] for run in row.runs)
