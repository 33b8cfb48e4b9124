"""The time-weighted scores of Garcia, Grill, Stiborek and Zunino (2014).

A row is one source address in one window. Each window weighs the same however many addresses
it holds, except that finding or missing a bot counts for up to twice as much early on.
"""

import numpy as np

from cybercl import Counts, Floats, Integers, Outcome
from cybercl_metrics import counts

DECAY = 0.01
"""The paper's α in the correcting function 1 + e^(−α n), for window n."""


def _shares(window: Integers) -> Floats:
    """For each row, one over the number of these rows in its window."""
    _, group, sizes = np.unique(window, return_inverse=True, return_counts=True)
    return 1 / sizes[group]


def weighted_counts(outcome: Outcome) -> Counts:
    """tTP, tFP, tFN and tTN, summed over windows. Background is left out."""
    truth = outcome.truth
    assert truth.window is not None
    verified = True if truth.verified is None else truth.verified
    bots, normal = np.flatnonzero(truth.attack), np.flatnonzero(~truth.attack & verified)
    bot_weight = (1 + np.exp(-DECAY * truth.window[bots])) * _shares(truth.window[bots])
    normal_weight = _shares(truth.window[normal])
    caught, accused = outcome.flagged[bots], outcome.flagged[normal]
    return Counts(
        tp=bot_weight @ caught,
        fp=normal_weight @ accused,
        fn=bot_weight @ ~caught,
        tn=normal_weight @ ~accused,
    )


def tw_detection_rate(outcome: Outcome) -> float:
    return float(counts.detection_rate(weighted_counts(outcome)))


def tw_false_positive_rate(outcome: Outcome) -> float:
    return float(counts.false_positive_rate(weighted_counts(outcome)))


def tw_accuracy(outcome: Outcome) -> float:
    return float(counts.accuracy(weighted_counts(outcome)))


def tw_f1(outcome: Outcome) -> float:
    return float(counts.f1(weighted_counts(outcome)))


def tw_precision(outcome: Outcome) -> float:
    return float(counts.precision(weighted_counts(outcome)))
