"""Scores that tell attack types apart."""

import numpy as np

from cybercl import Integers, Outcome


def detection_by_type(outcome: Outcome) -> dict[str, float]:
    return {
        name: int(np.count_nonzero(outcome.flagged[rows])) / len(rows)
        for name, rows in outcome.truth.attack_types.items()
    }


def macro_f1(confusion: Integers) -> float:
    """The mean F1 of the attack classes that have test rows. Class 0, benign, is not one."""
    true, named = confusion.sum(axis=1), confusion.sum(axis=0)
    tested = 1 + np.flatnonzero(true[1:])
    if not len(tested):
        return np.nan
    return float(np.mean(2 * confusion[tested, tested] / (true + named)[tested]))


def multiclass_mcc(confusion: Integers) -> float:
    """Gorodkin's R_K (2004), over all classes, benign too."""
    counts = confusion.astype(float)
    true, named, rows = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    spread = np.sqrt((rows**2 - named @ named) * (rows**2 - true @ true))
    return float((counts.trace() * rows - true @ named) / spread) if spread else np.nan
