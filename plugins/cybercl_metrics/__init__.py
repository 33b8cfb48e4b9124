"""The built-in metrics."""

from collections.abc import Iterator
from typing import Any

import cybercl

ATTACKS = ("attacks",)
BENIGN = ("benign",)
BOTH = ("attacks", "benign")


def _metric(module: str, name: str, summary: str, **traits: Any) -> cybercl.MetricSpec:
    return cybercl.MetricSpec(name, f"{__name__}.{module}:{name}", summary=summary, **traits)


def _counted(name: str, summary: str, **traits: Any) -> cybercl.MetricSpec:
    return _metric("counts", name, summary, reads="counts", **traits)


def _of_a_stream(name: str, summary: str, **traits: Any) -> cybercl.MetricSpec:
    return _metric("new_attacks", name, summary, reads="history", **traits)


def _weighted(
    name: str, summary: str, needs: tuple[str, ...] = (), **traits: Any
) -> cybercl.MetricSpec:
    summary = f"Garcia's time-weighted {summary}"
    return _metric("time_weighted", name, summary, needs=("windows", *needs), **traits)


@cybercl.hookimpl
def cybercl_metrics() -> Iterator[cybercl.MetricSpec]:
    summary = "Matthews correlation of alarms and attacks: 1 is perfect, 0 is chance"
    yield _counted("mcc", summary, needs=BOTH, heading="MCC")
    yield _counted("detection_rate", "Share of attacks flagged", needs=ATTACKS, heading="Detect")
    yield _counted(
        "false_positive_rate",
        "Share of benign rows flagged",
        needs=BENIGN,
        higher_is_better=False,
        heading="FPR",
    )
    yield _counted("accuracy", "Share of rows rightly flagged or passed", heading="Acc")
    yield _counted("balanced_accuracy", "Mean of accuracy on attacks and on benign", needs=BOTH)
    yield _counted("f1", "Harmonic mean of precision and detection", needs=ATTACKS)
    yield _counted("precision", "Share of alarms that are attacks", needs=ATTACKS)

    yield _metric(
        "base_rates",
        "false_alarms_per_100k",
        "False alarms for each 100,000 benign rows",
        reads="counts",
        needs=BENIGN,
        higher_is_better=False,
    )
    for name, title in (("precision", "Precision"), ("mcc", "MCC")):
        for rows in (100, 1000):
            summary = f"{title} if 1 row in {rows:,} were an attack"
            yield _metric(
                "base_rates", f"{name}_at_1_in_{rows}", summary, reads="counts", needs=BOTH
            )
    yield _metric(
        "base_rates",
        "false_alarms_a_day",
        "Benign rows flagged in a day of traffic",
        needs=("days",),
        higher_is_better=False,
        heading="Alarms/day",
    )

    yield _metric("ranking", "pr_auc", "Average precision", needs=ATTACKS)
    yield _metric("ranking", "roc_auc", "Area under the ROC curve", needs=BOTH)
    yield _metric("ranking", "detection_at_1_fpr", "Detection at 1% false positives", needs=BOTH)
    yield _metric("by_type", "detection_by_type", "Detection of each attack type", needs=ATTACKS)
    yield _metric(
        "by_type",
        "macro_f1",
        "Mean F1 of naming each attack class",
        reads="confusion",
        heading="Macro-F1",
    )
    yield _metric(
        "by_type", "multiclass_mcc", "Matthews correlation of named classes", reads="confusion"
    )

    yield _of_a_stream("labels_used", "Labels given after the warm-up", higher_is_better=False)
    yield _of_a_stream("novel_detection_rate", "Detection of attack types never labelled before")
    yield _of_a_stream(
        "periods_undetected", "Periods that a new attack goes undetected", higher_is_better=False
    )

    yield _weighted("tw_detection_rate", "detection rate", ATTACKS)
    yield _weighted("tw_false_positive_rate", "false-positive rate", BENIGN, higher_is_better=False)
    yield _weighted("tw_accuracy", "accuracy")
    yield _weighted("tw_f1", "F1", ATTACKS)
    yield _weighted("tw_precision", "precision", ATTACKS)
