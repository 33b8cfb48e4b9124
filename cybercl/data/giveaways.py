"""Finds the columns, and the pairs of columns, that tell an attack from benign rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cybercl.contracts import Features, Flags, Floats, Integers
from cybercl.storage import Model

ANY_ATTACK = "any attack"
GIVES_AWAY = 0.95
"""The balanced accuracy from which columns are said to give a label away."""
FEWEST_ROWS = 10
FEWEST_OF_BOTH = 40
"""With fewer of either kind, or of both together, some column would fit the label by chance."""
BINS = 2048
PAIRED_COLUMNS = 80
PAIRED_ROWS = 10_000
CELLS_A_SIDE = (8, 32)
"""Two columns are cut into a coarse table and a fine one."""


class Shortcut(Model):
    label: str
    column: str
    second: str | None = None
    """The other column of a pair."""
    rule: str
    balanced_accuracy: float

    @property
    def test(self) -> str:
        if self.second:
            return f"{self.column} with {self.second}"
        return f"{self.column} {self.rule}"


@dataclass(frozen=True)
class Search:
    shortcuts: list[Shortcut]
    """For each label, the best first."""
    unsearched: list[str]
    """Labels with too few rows to look."""

    def sentences(self, most: int = 3) -> list[str]:
        """The best shortcut to each of the first few labels."""
        best: dict[str, Shortcut] = {}
        for shortcut in self.shortcuts:
            best.setdefault(shortcut.label, shortcut)
        said = [
            f"Giveaway: {each.test} tells {label} from benign rows, with a balanced accuracy of "
            f"{each.balanced_accuracy:.2f}."
            for label, each in list(best.items())[:most]
        ]
        if len(best) > most:
            said.append(f"One or two columns give away {len(best) - most} more attacks.")
        if ANY_ATTACK in self.unsearched:
            said.append("There are too few rows to look for columns that give the label away.")
        return said


def search(
    x: Features, label: Integers, labels: Sequence[str], features: Sequence[str], rows: Integers
) -> Search:
    """``label`` is a position in ``labels``, with 0 for benign. ``x`` is a sample of each label,
    and ``rows`` says how many rows each has in all.
    """
    sizes = np.bincount(label, minlength=len(labels))
    names, attacks = [ANY_ATTACK, *labels[1:]], np.r_[sizes[1:].sum(), sizes[1:]]
    enough = (np.minimum(attacks, sizes[0]) >= FEWEST_ROWS) & (attacks + sizes[0] >= FEWEST_OF_BOTH)
    present = np.r_[True, sizes[1:] > 0]
    unsearched = [names[i] for i in np.flatnonzero(present & ~enough)]
    enough[0] &= np.count_nonzero(sizes[1:]) > 1  # A lone attack goes under its own name.
    if not enough.any():
        return Search([], unsearched)
    weights = np.where(sizes > 0, rows, 0)[1:]
    found, merit = [], np.zeros(len(features))
    for column, name in enumerate(features):
        for i, rule, score in _ranges(x[:, column], label, weights, enough):
            merit[column] = max(merit[column], score)
            if rule:
                found.append(
                    Shortcut(label=names[i], column=name, rule=rule, balanced_accuracy=score)
                )
    given_away = {each.label for each in found}
    hidden = enough & np.array([name not in given_away for name in names])
    if hidden.any():
        best = np.sort(np.argsort(-merit, kind="stable")[:PAIRED_COLUMNS])
        found += [
            Shortcut(
                label=names[i],
                column=features[best[first]],
                second=features[best[second]],
                rule="a table of both",
                balanced_accuracy=score,
            )
            for i, first, second, score in _pairs(x[:, best], label, weights, hidden)
        ]
    found.sort(key=lambda each: (names.index(each.label), -each.balanced_accuracy))
    return Search(found, unsearched)


def _shares(counts: Integers, weights: Integers) -> tuple[Floats, Floats]:
    """How benign rows fall into some cells; and how all attacks do, and then each attack."""
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    return shares[0], np.vstack([weights @ shares[1:] / weights.sum(), shares[1:]])


def _ranges(
    cells: Features, label: Integers, weights: Integers, wanted: Flags
) -> Iterator[tuple[int, str | None, float]]:
    """The range of values that best tells an attack from benign rows: for each attack that it
    gives away, or else, without a rule, for the one that comes nearest.
    """
    values, bins = np.unique(cells, return_inverse=True)
    width = -(-len(values) // BINS)
    count = -(-len(values) // width)
    table = np.bincount(label * count + bins // width, minlength=len(wanted) * count)
    benign, attacks = _shares(table.reshape(-1, count), weights)
    # Detection less false positives, for the range between two positions, is a difference here.
    gain = np.pad((attacks - benign).cumsum(1), ((0, 0), (1, 0)))
    scores = (0.5 + np.ptp(gain, axis=1) / 2) * wanted
    if scores.max() < GIVES_AWAY:
        yield int(scores.argmax()), None, float(scores.max())
    for i in np.flatnonzero(scores >= GIVES_AWAY).tolist():
        rule = _rule(values, int(gain[i].argmin()) * width, int(gain[i].argmax()) * width)
        yield i, rule, round(float(scores[i]), 4)


def _rule(values: Features, start: int, stop: int) -> str:
    """The attack's values are ``values[start:stop]``, wrapping around if ``stop`` comes first."""
    low, high = values[start % len(values)], values[min(stop, len(values)) - 1]
    if stop == 0 or (stop >= len(values) and start < stop):
        return f">= {low:g}"
    if start == 0 or start >= len(values):
        return f"<= {high:g}"
    if stop < start:
        return f"<= {high:g} or >= {low:g}"
    return f"= {low:g}" if low == high else f"{low:g} to {high:g}"


def _pairs(
    x: Features, label: Integers, weights: Integers, wanted: Flags
) -> Iterator[tuple[int, int, int, float]]:
    """For each attack, the best table on two columns, if it gives the attack away.

    A table can fit anything, so it is filled from one half of the rows and scored on the other.
    """
    rng, sizes = np.random.default_rng(0), np.bincount(label, minlength=len(wanted))
    each = max(PAIRED_ROWS // np.count_nonzero(sizes), 2 * FEWEST_OF_BOTH)
    quota = np.r_[max(each, PAIRED_ROWS // 4), np.full(len(sizes) - 1, each)]
    kept = np.flatnonzero(rng.random(len(label)) * sizes[label] < quota[label])
    kept = kept[np.lexsort((rng.random(len(kept)), label[kept]))]
    group = np.arange(len(kept)) % 2 * len(wanted) + label[kept]
    best, where = np.zeros(len(wanted)), np.zeros((len(wanted), 2), int)
    for side in CELLS_A_SIDE:
        codes = [_cells(cells, side) for cells in x[kept].T]
        for (i, (one, rows)), (j, (other, columns)) in combinations(enumerate(codes), 2):
            size = rows * columns
            cells = group * size + one * columns + other
            counts = np.bincount(cells, minlength=2 * len(wanted) * size).reshape(2, -1, size)
            halves = [_shares(half, weights) for half in counts[:, :, counts.any((0, 1))]]
            gains = [attacks - benign for benign, attacks in halves]
            scores = 0.5 + (gains[0] * (gains[1] > 0) + gains[1] * (gains[0] > 0)).sum(1) / 4
            where[scores > best], best = (i, j), np.maximum(best, scores)
    for attack in np.flatnonzero(wanted & (best >= GIVES_AWAY)).tolist():
        first, second = where[attack].tolist()
        yield attack, first, second, round(float(best[attack]), 4)


def _cells(values: Features, count: int) -> tuple[Integers, int]:
    """Cuts at quantiles. A value that is common enough to be one has a cell of its own."""
    cuts = np.unique(np.quantile(values, np.arange(1, count) / count, method="lower"))
    both = cuts.searchsorted(values, "left") + cuts.searchsorted(values, "right")
    sizes = np.bincount(both, minlength=2 * len(cuts) + 1)
    both -= (both % 2 == 1) & (sizes[both] * count * 2 < len(values))
    used, cells = np.unique(both, return_inverse=True)
    return cells, len(used)
