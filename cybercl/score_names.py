"""A score's name: ``mcc``, a summary such as ``mcc.forgetting``, or a breakdown ``metric/key``."""

import re
from collections.abc import Sequence

from cybercl import registry
from cybercl.errors import UserError
from cybercl.specs import MetricSpec

TASK_SUMMARIES = ("over_time", "forgetting", "backward_transfer", "forward_transfer", "unseen")
TIME_SUMMARIES = ("worst", "area_under_time", "pooled")
SUMMARIES = TASK_SUMMARIES + TIME_SUMMARIES


def metric_specs() -> list[MetricSpec]:
    return [registry.find(MetricSpec, spec.name) for spec in registry.specs(MetricSpec)]


def metric_of(score: str) -> str:
    """The metric behind a score's name, such as ``mcc`` for ``mcc.forgetting``."""
    return re.split(r"[./]", score)[0]


def is_summary(score: str) -> bool:
    """Whether it is forgetting, the worst period or the like, and not a plain mean."""
    return score.rpartition(".")[2] in SUMMARIES


def higher_is_better(score: str) -> bool:
    summary = score.rpartition(".")[2]
    if summary in ("forgetting", "backward_transfer", "forward_transfer"):
        return summary != "forgetting"
    specs, metric = registry.specs(MetricSpec), metric_of(score)
    return all(spec.higher_is_better for spec in specs if spec.name == metric)


def check_score(score: str, in_time: bool | None) -> None:
    """Refuses a name that no run could have a score under. ``in_time`` is None if unknown."""
    spec = registry.find(MetricSpec, metric_of(score))
    if spec.reads == "history" and in_time is False:
        raise UserError(f"{spec.name} is measured on streams only. Choose another 'rank_by'.")
    if "/" in score:
        return
    summaries: Sequence[str] = {True: TIME_SUMMARIES, False: TASK_SUMMARIES, None: SUMMARIES}[
        in_time
    ]
    if spec.reads in ("confusion", "history"):
        summaries = []
    elif spec.reads == "rows":
        summaries = [summary for summary in summaries if summary != "pooled"]
    known = [spec.name, *(f"{spec.name}.{summary}" for summary in summaries)]
    if score not in known:
        raise UserError.unknown("score in 'rank_by':", score, known)
