"""A suite's table: the mean rank of the entries that have every board which they could enter."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from cybercl.registry import ENGINE
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.scenarios.lock import Lock, find_locks, published_folders
from cybercl.scenarios.recipe import own_folder
from cybercl.scenarios.suites import Suite, suites
from cybercl.storage import digest


@dataclass(eq=False)
class Standing:
    label: str
    rows: dict[str, Row]
    """By scenario, in any section."""
    lacks: list[str]
    """The scenarios that it could enter, and has no rank on."""
    ranks: dict[str, float] = field(default_factory=dict)
    """By scenario, among the table's entries. Equal scores share their places evenly."""

    @property
    def mean_rank(self) -> float | None:
        return fmean(self.ranks.values()) if self.ranks else None


@dataclass(frozen=True)
class Standings:
    suite: Suite
    boards: list[Board]
    """Those of the suite that have rows, in its order."""
    entries: list[Standing]
    """Best first."""
    left_out: list[Standing]
    """The rest, which have no ``ranks``."""

    @property
    def title(self) -> str:
        synthetic = any(board.scenario.synthetic for board in self.boards)
        kind = "Overall: mean rank" if self.suite.overall else "Mean rank"
        return f"{kind} on the {self.suite.name} suite{' (synthetic)' if synthetic else ''}"


def standings_of(boards: Sequence[Board]) -> list[Standings]:
    """For each suite that has one of these boards, with the overall one first."""
    current = {
        (board.scenario.name, board.scenario.data): board
        for board in boards
        if not board.superseded and not board.scenario.orders
    }
    tables = []
    for suite in sorted(suites().values(), key=lambda suite: not suite.overall):
        present = [current[pair] for pair in suite.boards.items() if pair in current]
        if present:
            tables.append(_table(suite, present))
    return tables


def _table(suite: Suite, boards: list[Board]) -> Standings:
    everyone = _standings(suite, boards)
    entries = [each for each in everyone if not each.lacks]
    for board in boards:
        name = board.scenario.name
        places = {each: each.rows[name].rank or 0 for each in entries if name in each.rows}
        for each, place in places.items():
            ahead = sum(other < place for other in places.values())
            equal = sum(other == place for other in places.values())
            each.ranks[name] = ahead + (equal + 1) / 2
    entries.sort(key=lambda each: (each.mean_rank, each.label))
    left_out = sorted((each for each in everyone if each.lacks), key=lambda each: each.label)
    return Standings(suite, boards, entries, left_out)


def _standings(suite: Suite, boards: Sequence[Board]) -> list[Standing]:
    groups: dict[str, dict[str, Row]] = defaultdict(dict)
    for board in boards:
        for row in board.rows:
            groups[_identity(row)].setdefault(board.scenario.name, row)
    locks = {name: _lock(name, data) for name, data in suite.boards.items()}
    found = {}
    for identity, rows in groups.items():
        first = next(iter(rows.values()))
        lacks = []
        for name, lock in locks.items():
            if name in rows:
                lacking = not rows[name].rank
            else:
                lacking = not (lock and first.spec) or lock.admits(first.spec)
            if lacking:
                lacks.append(name)
        found[identity] = Standing(max((row.label for row in rows.values()), key=len), rows, lacks)
    labels = Counter(each.label for each in found.values() if not each.lacks)
    for identity, each in found.items():
        if labels[each.label] > 1:
            each.label += f" #{identity[:8]}"
    return list(found.values())


def _identity(row: Row) -> str:
    """One entry is the same code and parameters on every board, from the same hands."""
    strategy = row.strategy
    code = "" if strategy.package in (ENGINE, "") else strategy.source_hash
    source = row.credit is None, row.unverified
    return digest(strategy.package, strategy.name, strategy.parameters, code, source)


def _lock(scenario: str, data: str) -> Lock | None:
    paths = find_locks(scenario, data, [*published_folders(), own_folder()])
    return Lock.read(paths[0]) if paths else None
