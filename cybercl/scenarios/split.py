"""Which side a feature vector is on. Equal vectors always share a side."""

from collections.abc import Sequence

import numpy as np

from cybercl.contracts import Flags
from cybercl.scenarios.hashing import Hashes, salted

TEST_SHARE = 1 / 3
FEW_VECTORS = 30
"""A label with fewer distinct vectors is split by rank, since chance could empty one side."""


def hashed_side(vectors: Hashes) -> Flags:
    """True for the test side."""
    return vectors < np.uint64(TEST_SHARE * 2**64)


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
