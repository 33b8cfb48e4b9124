"""Mean rank across scenarios."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from cybercl.results.boards import Board, Row
from cybercl.storage import digest


@dataclass(frozen=True)
class Standing:
    label: str
    rows: dict[int, Row]
    """By the board's place in ``Standings.boards``."""
    ranks: list[float]
    """On each board where it is ranked. Entries with equal scores share their places evenly."""

    @property
    def mean_rank(self) -> float | None:
        return fmean(self.ranks) if self.ranks else None


@dataclass(frozen=True)
class Standings:
    synthetic: bool
    boards: list[Board]
    entries: list[Standing]
    """Those ranked on more boards come first, so that skipping a hard board gains nothing."""

    @property
    def title(self) -> str:
        kind = "synthetic" if self.synthetic else "real"
        count = f"{len(self.boards)} boards" if self.boards[1:] else "1 board"
        return f"Mean rank across {count} on {kind} data"


def standings_of(boards: Sequence[Board]) -> list[Standings]:
    """For the boards on real data, and apart from them for those on synthetic data."""
    boards = sorted(boards, key=lambda board: board.scenario.data)
    groups = {kind: [b for b in boards if b.scenario.synthetic == kind] for kind in (False, True)}
    return [Standings(kind, group, _entries(group)) for kind, group in groups.items() if group]


def _entries(boards: Sequence[Board]) -> list[Standing]:
    rows: dict[tuple[str, str], dict[int, Row]] = defaultdict(dict)
    ranks = defaultdict(list)
    for index, board in enumerate(boards):
        for row in board.rows:
            strategy = row.entrant.strategy
            key = row.label, digest(strategy.package, strategy.parameters)
            rows[key][index] = row
            if row.rank:
                level = sum(other.rank == row.rank for other in board.rows)
                ranks[key].append(row.rank + (level - 1) / 2)
    labels = Counter(label for label, _ in rows)
    entries = [
        Standing(label + f" #{mark[:8]}" * (labels[label] > 1), found, ranks[label, mark])
        for (label, mark), found in rows.items()
    ]
    return sorted(entries, key=lambda each: (-len(each.ranks), each.mean_rank or 0, each.label))
