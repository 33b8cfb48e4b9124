"""A first recipe for a stream in time order, at the data's own attack rate."""

import math

import numpy as np
import polars as pl

from cybercl import Source, UserError
from cybercl_generators.periods import MAX_PERIODS

LENGTHS = ("1m", "10m", "1h", "1d", "1w", "1mo", "1y")
FEWEST_PERIODS = 6
LABELLED_SHARE = 0.01
FEWEST_LABELS = 10


def draft_stream(source: Source, tasks: int | None) -> str:
    if len(source.labels) < 2 or not (source.label == 0).any():
        raise UserError(f"{source.name} needs benign rows and an attack.")
    length = _length(source, tasks)
    starts = pl.Series(source.time).dt.truncate(length).to_physical().to_numpy()
    _, period, sizes = np.unique(starts, return_inverse=True, return_counts=True)
    attacked = np.unique(period[source.label > 0])
    if not attacked[-1]:
        raise UserError(
            f"All attacks of {source.name} are in its first period ({length}), which leaves none "
            "to detect later. Import a longer span, or choose another --shift."
        )
    # The warm-up should hold an attack to learn from, and must leave one to be scored on.
    warm_up = max(len(sizes) // 10, min(attacked[0] + 1, len(sizes) // 2), 1)
    warm_up = min(warm_up, attacked[-1])
    budget = max(round(LABELLED_SHARE * float(np.median(sizes[warm_up:]))), FEWEST_LABELS)
    return (
        'generator = "periods"  # every row, in time order\n\n'
        "[settings]\n"
        f'length = "{length}"  # of a period, such as 15m, 1h, 1d or 1w\n'
        f"warm_up = {warm_up}  # of the {len(sizes)} periods, those that are fully labelled\n\n"
        "[protocol]\n"
        'name = "stream"  # each period is scored before any of its labels is given\n'
        f"budget = {budget}  # rows that a strategy may have labelled in each period\n"
        "delay = 0  # periods until those labels arrive\n"
    )


def _length(source: Source, tasks: int | None) -> str:
    """The longest that gives enough periods with rows, so that one stray time decides nothing."""
    times = pl.Series(source.time)
    counts = {length: times.dt.truncate(length).n_unique() for length in LENGTHS}
    fits = {length: count for length, count in counts.items() if count <= MAX_PERIODS}
    if tasks:
        return min(fits, key=lambda length: abs(math.log(fits[length] / tasks)))
    for length in ("1w", "1d", "1h", "10m"):
        # Weeks only from three months on: false alarms and labels are a daily matter.
        if fits.get(length, 0) >= (2 * FEWEST_PERIODS if length == "1w" else FEWEST_PERIODS):
            return length
    return next(iter(fits))
