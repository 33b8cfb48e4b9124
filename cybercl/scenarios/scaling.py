"""From raw values to what a strategy is given, and which rows then look alike."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from cybercl.contracts import Features, Floats

LOG_UNIT = 100_000
"""Signed logs are rounded to multiples of 1 / LOG_UNIT. That is coarse enough for float32 to
keep any two of them apart after standardising, so equal inputs always have equal hashes."""
TINY = 10 / LOG_UNIT
"""Values, or relative differences, below this would keep less than one digit."""

Zoom = dict[str, tuple[float, float]]
"""By feature, an origin and a gain: (x − origin) · gain takes the place of x."""

Scaler = Callable[[Features], Features]


def rounded_logs(x: Features, names: Sequence[str], zoom: Zoom) -> Features:
    """sign(x) · ln(1 + |x|) in whole units of 1 / LOG_UNIT."""
    logs = np.empty(x.shape, np.float32)
    zoomed = [(column, *zoom[name]) for column, name in enumerate(names) if name in zoom]
    step = max(30_000 // len(names), 1)  # So many values stay in the processor's cache.
    for start in range(0, len(x), step):
        block = x[start : start + step].astype(np.float64)
        for column, origin, gain in zoomed:
            block[:, column] = (block[:, column] - origin) * gain
        sizes = np.abs(block)
        np.log1p(sizes, out=sizes)
        sizes *= LOG_UNIT
        logs[start : start + step] = np.copysign(np.rint(sizes, out=sizes), block, out=sizes)
    logs += 0.0  # turns -0.0 into 0.0
    return logs


def zoom_for(blocks: Iterable[Features], names: Sequence[str]) -> Zoom:
    """For features that are often tiny, and those that barely move about a large value."""
    low, high = np.full(len(names), np.inf), np.full(len(names), -np.inf)
    nonzero = np.zeros(len(names), np.int64)
    tiny: list[list[Features]] = [[] for _ in names]
    for block in filter(len, blocks):
        low, high = np.minimum(low, block.min(0)), np.maximum(high, block.max(0))
        nonzero += np.count_nonzero(block, axis=0)
        small = (block != 0) & (np.abs(block) < TINY)
        for column in np.flatnonzero(small.any(0)).tolist():
            tiny[column].append(np.abs(block[small[:, column], column]))
    zoom = {}
    for column, name in enumerate(names):
        span = high[column] - low[column]
        if 4 * sum(map(len, tiny[column])) > nonzero[column]:
            zoom[name] = 0.0, _gain(float(np.median(np.concatenate(tiny[column]))))
        elif 0 < span < 10 * TINY * (1 + abs(low[column])):
            zoom[name] = float(low[column]), _gain(span)
    return zoom


def _gain(size: float) -> float:
    """The power of ten that brings a size near 1."""
    return 10.0 ** min(-round(np.log10(float(size))), 30)


def standardised_logs(first: Features, names: Sequence[str], zoom: Zoom) -> Scaler:
    """Signed logs, standardised on the ``first`` rows."""
    logs = rounded_logs(first, names, zoom).astype(np.float64)
    # A whole-numbered mean keeps the subtraction exact.
    mean, deviation = np.rint(logs.mean(0)).astype(np.float32), logs.std(0)
    scale = np.where(deviation > 0, deviation, LOG_UNIT).astype(np.float32)

    def scaled(raw: Features) -> Features:
        x = rounded_logs(raw, names, zoom)
        x -= mean
        x /= scale
        return x

    return scaled


def min_max(x: Features, low: Floats, high: Floats) -> Floats:
    """Features on the scale on which they are clustered and shift is measured."""
    return (x - low) / np.where(high > low, high - low, 1)
