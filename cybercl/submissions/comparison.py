"""Whether a re-run bears a submission out. docs/submitting.md has the measurements behind it."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np

from cybercl.running.result import Result
from cybercl.score_names import is_summary
from cybercl.submissions.inspection import ROUNDING, Case, Verdict
from cybercl.submissions.submission import SubmittedRun

SAME_COUNTS = 0.003
"""How far a final score may move in a run whose counts did not move at all."""
RANKING, OTHER, BREAKDOWN = 0.025, 0.08, 0.25
"""How far a mean over the seeds may move: of the score that ranks, of another, of one type's."""
MEAN_SPREADS, SAME_SPREADS = 2, 0.5
"""Training can magnify rounding until it acts like another seed. So those limits grow by this many
standard deviations of the score between the re-run's own seeds, which no submitter controls."""
STATE = 0.1
"""The share by which the state's size may differ, beyond a kilobyte."""


def compare(case: Case, results: Sequence[Result]) -> Verdict:
    """``results`` are in the order of the submission's runs."""
    pairs = list(zip(case.submission.runs, results, strict=True))
    spread = {
        name: float(np.std([each.scores.get(name, 0) for each in results], ddof=1))
        for name in results[0].scores
    }
    if faults := [fault for run, result in pairs for fault in _run_faults(run, result, spread)]:
        return case.verdict("failed", *faults)
    rank_by, moves = case.submission.scenario.rank_by, []
    for name in sorted(pairs[0][0].scores, key=lambda name: name != rank_by):
        claimed, true = np.array([(a.scores[name], b.scores[name]) for a, b in pairs]).T
        limit = RANKING if name == rank_by else BREAKDOWN if "/" in name else OTHER
        limit += MEAN_SPREADS * spread[name]
        gap = claimed.mean() - true.mean()
        text = f"Mean {name} is {true.mean():.4f} here, and {gap:+.2g} from that as submitted."
        if abs(gap) > limit:
            faults.append(f"{text} It may differ by {limit:.3f}.")
        elif np.abs(true - claimed).max() > ROUNDING:
            moves.append(text)
    if faults:
        return case.verdict("failed", *faults)
    if differing := sum(run.tally != result.tally for run, result in pairs):
        moves.insert(0, f"The counts differ in {differing} of {len(pairs)} runs.")
    score = round(fmean(result.scores[rank_by] for result in results), 10)
    verdict = case.verdict("consistent" if moves else "exact", *moves)
    return verdict.model_copy(update={"score": score, "environment": results[0].environment})


def _run_faults(run: SubmittedRun, result: Result, spread: Mapping[str, float]) -> Iterator[str]:
    """What no change of hardware explains."""
    where = f"seed {run.seed}" + (f", order {run.order}" if run.order else "")
    claimed, true = (
        (tally.attacks, tally.benign, [sum(row) for row in tally.confusion or []])
        for tally in (run.tally, result.tally)
    )
    if claimed != true:
        yield f"{where}: the numbers of test rows are not the scenario's."
    same_counts = run.tally == result.tally
    for name, value in run.scores.items():
        limit = SAME_COUNTS if same_counts and not is_summary(name) else np.inf
        if name not in result.scores:
            yield f"{where}: {name} was submitted, and is not measured here."
        elif abs(value - result.scores[name]) > limit + SAME_SPREADS * spread[name]:
            yield f"{where}: {name} is {result.scores[name]} here, and {value} was submitted."
    size = result.state_bytes or 0
    unknown = (run.state_bytes is None) != (result.state_bytes is None)
    if unknown or abs((run.state_bytes or 0) - size) > STATE * size + 1000:
        yield f"{where}: the state has {result.state_bytes} bytes here, not {run.state_bytes}."
