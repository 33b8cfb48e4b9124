"""Mean ranks over boards, and which of them differ (Demšar, JMLR 2006)."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import chi2, rankdata, studentized_range

from cybercl.contracts import Floats
from cybercl.results.statistics import ALPHA

BIBTEX = r"""@article{demsar2006statistical,
  author = {Dem{\v{s}}ar, Janez},
  title = {Statistical Comparisons of Classifiers over Multiple Data Sets},
  journal = {Journal of Machine Learning Research},
  volume = {7},
  pages = {1--30},
  year = {2006},
}"""


def mean_ranks(places: Floats) -> Floats:
    """From boards × entries, where lower is better. Equal entries share their places evenly."""
    means: Floats = rankdata(places, axis=1).mean(0)
    return means


def friedman(ranks: Floats, boards: int) -> float:
    """The p-value of all entries being equally good, by his section 3.2.2."""
    k = len(ranks)
    statistic = 12 * boards / (k * (k + 1)) * (np.square(ranks).sum() - k * (k + 1) ** 2 / 4)
    return float(chi2.sf(statistic, k - 1))


def critical_difference(entries: int, boards: int) -> float:
    """Nemenyi's: two mean ranks differ if they are at least this far apart."""
    q = studentized_range.ppf(1 - ALPHA, entries, math.inf) / math.sqrt(2)
    return float(q * math.sqrt(entries * (entries + 1) / (6 * boards)))


def level_groups(ranks: Sequence[float], difference: float) -> list[tuple[int, int]]:
    """The first and last place of each longest run of rising ranks that do not differ."""
    groups: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = sum(other - rank < difference for other in ranks) - 1
        if last > first and not (groups and groups[-1][1] == last):
            groups.append((first, last))
    return groups
