"""Which side a feature vector is on. Equal vectors always share a side."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from cybercl.contracts import Features, Flags
from cybercl.scenarios.hashing import Hashes, salted, vector_hashes

TEST_SHARE = 1 / 3
FEW_VECTORS = 30
"""A label with fewer distinct vectors is split by rank, since chance could empty one side."""


class Sides:
    """A dataset's fixed split. It is given blocks of rounded logs: by label, and all at need."""

    def __init__(
        self, labels: Iterable[Iterable[Features]], every: Callable[[], Iterable[Features]]
    ) -> None:
        self._every = every
        rare = []
        for blocks in labels:
            seen = np.empty(0, np.uint64)
            for block in blocks:
                if len(seen := np.union1d(seen, vector_hashes(block))) >= FEW_VECTORS:
                    break
            else:
                rare.append(seen)
        self._ranked = list(zip(rare, stratified_sides(rare, TEST_SHARE), strict=True))

    def of(self, logs: Features, kept: list[int]) -> Flags:
        """True for the test side, where only the ``kept`` columns will be shown.

        Without the others, vectors from both sides can become one. It takes the side of one of
        them, chosen by hash over the whole dataset, so every scenario agrees and no row is lost.
        """
        if len(kept) == logs.shape[1]:
            return self._side(vector_hashes(logs))
        pairs = [(vector_hashes(block), vector_hashes(block[:, kept])) for block in self._every()]
        whole, short = map(np.concatenate, zip(*pairs, strict=True))
        order = np.lexsort((salted(whole, "deciding"), short))
        deciding = order[np.searchsorted(short[order], vector_hashes(logs[:, kept]))]
        return self._side(whole[deciding])

    def _side(self, vectors: Hashes) -> Flags:
        test: Flags = vectors < np.uint64(TEST_SHARE * 2**64)
        for rare, side in self._ranked:
            test[np.isin(vectors, rare[side])] = True
            test[np.isin(vectors, rare[~side])] = False
        return test


def stratified_sides(groups: Sequence[Hashes], share: float, *salt: str | int) -> list[Flags]:
    """Sides that give each group its share of distinct vectors, and one at least on each side.

    Groups can have vectors in common. The smallest group chooses first, and its choice stands.
    """
    if not groups:
        return []
    distinct, inverse = np.unique(np.concatenate(groups), return_inverse=True)
    rank = salted(distinct, *salt)
    rows = np.split(inverse, np.cumsum([len(group) for group in groups])[:-1])
    test, settled = np.zeros((2, len(distinct)), bool)
    for members in sorted(map(np.unique, rows), key=len):
        wanted = min(max(round(share * len(members)), 1), len(members) - 1)
        free = members[~settled[members]]
        missing = max(wanted - int(test[members].sum()), 0)
        test[free[np.argsort(rank[free])[:missing]]] = True
        settled[members] = True
    return [test[each] for each in rows]
