"""Shares out a number of rows."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import TypeVar

T = TypeVar("T")


def apportion(total: int, weights: Mapping[T, Fraction]) -> dict[T, int]:
    """Whole numbers that add up to the total, by largest remainder. Zeros are left out."""
    exact = {key: total * weight / sum(weights.values()) for key, weight in weights.items()}
    counts = {key: math.floor(value) for key, value in exact.items()}
    by_remainder = sorted(exact, key=lambda key: counts[key] - exact[key])
    for key in by_remainder[: total - sum(counts.values())]:
        counts[key] += 1
    return {key: count for key, count in counts.items() if count}
