"""What a detector's two rates would mean where attacks are as rare as on a real network."""

import numpy as np

from cybercl import Counts, Floats, Outcome
from cybercl_metrics import counts


def at_rate(c: Counts, attacks: float) -> Counts:
    """The shares of all rows that the same detector would give at that share of attacks."""
    caught, accused = counts.detection_rate(c), counts.false_positive_rate(c)
    return Counts(
        tp=attacks * caught,
        fp=(1 - attacks) * accused,
        fn=attacks * (1 - caught),
        tn=(1 - attacks) * (1 - accused),
    )


def false_alarms_per_100k(c: Counts) -> Floats:
    return 100_000 * counts.false_positive_rate(c)


def precision_at_1_in_100(c: Counts) -> Floats:
    return counts.precision(at_rate(c, 0.01))


def precision_at_1_in_1000(c: Counts) -> Floats:
    return counts.precision(at_rate(c, 0.001))


def mcc_at_1_in_100(c: Counts) -> Floats:
    return counts.mcc(at_rate(c, 0.01))


def mcc_at_1_in_1000(c: Counts) -> Floats:
    return counts.mcc(at_rate(c, 0.001))


def false_alarms_a_day(outcome: Outcome) -> float:
    assert outcome.truth.days is not None
    return int(np.count_nonzero(outcome.flagged & ~outcome.truth.attack)) / outcome.truth.days
