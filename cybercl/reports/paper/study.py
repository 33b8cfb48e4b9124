"""Which boards and which rivals a paper on one strategy shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.scenarios.suites import Suite, suites
from cybercl.storage import digest

BEST_RIVALS = 6


@dataclass(eq=False)
class Contender:
    """A strategy with one set of parameters, on each board where it has a score."""

    label: str
    rows: dict[Board, Row] = field(default_factory=dict)

    @property
    def first(self) -> Row:
        return next(iter(self.rows.values()))


@dataclass(frozen=True)
class Study:
    boards: list[Board]
    suite: Suite | None
    subject: Contender
    rivals: list[Contender]
    """Strongest first."""

    @property
    def everyone(self) -> list[Contender]:
        return [self.subject, *self.rivals]

    def rows(self, board: Board) -> list[Row]:
        """The subject's, and then its rivals', the ranked ones first and best first."""
        rivals = {each.rows.get(board) for each in self.rivals}
        ordered = [row for row in board.shown if row in rivals]
        return [self.subject.rows[board], *ordered] if board in self.subject.rows else ordered


def study_of(
    boards: Sequence[Board], strategy: str, suite: Suite | None, against: Sequence[str]
) -> Study:
    """``strategy`` and each of ``against`` is a name, or a label such as ``ewc (epochs=3)``."""
    boards = [board for board in boards if not board.superseded]
    rows = _subject_rows(boards, strategy)
    suite = suite or _whole_overall_suite(rows)
    chosen = _suite_boards(boards, suite) if suite else _own_boards(boards, rows)
    subjects = _contenders(chosen, rows)
    if not subjects:
        assert suite
        raise UserError(f"{strategy} has no run on {suite.name}. {_how_to_run(strategy, suite)}")
    subject = subjects[0]
    if len(subjects) > 1:
        note(f"The paper is on {subject.label}. For another, give its label as --strategy.")
    if suite and len(subject.rows) < len(suite.boards):
        have = f"{len(subject.rows)} of the {len(suite.boards)} boards"
        note(f"{subject.label} has {have} of {suite.name}. {_how_to_run(strategy, suite)}")
    others = [row for board in chosen for row in board.rows if not row.unverified]
    field = _contenders(chosen, [row for row in others if _key(row) != _key(subject.first)])
    rivals = _named(field, against) if against else _usual_rivals(chosen, subject, field)
    study = Study(chosen, suite, subject, sorted(rivals, key=_weakness))
    labels = Counter(each.label for each in study.everyone)
    for each in (each for each in rivals if labels[each.label] > 1):
        each.label += f" from {each.first.strategy.package or 'a script'}"
    return study


def _subject_rows(boards: Sequence[Board], strategy: str) -> list[Row]:
    """The user's own, if there are any. A paper never passes published rows off among them."""
    everyone = [row for board in boards for row in board.rows if row.by_seed]
    rows = [row for row in everyone if _is_called(row, strategy)]
    if not rows:
        known = {row.strategy.name for row in everyone}
        raise UserError.unknown("strategy among the results:", strategy, known)
    return [row for row in rows if not row.credit] or rows


def _whole_overall_suite(rows: Sequence[Row]) -> Suite | None:
    ran = {(row.scenario.name, row.scenario.data) for row in rows if not row.scenario.orders}
    return next((s for s in suites().values() if s.overall and ran >= s.boards.items()), None)


def _suite_boards(boards: Sequence[Board], suite: Suite) -> list[Board]:
    plain = {(b.scenario.name, b.scenario.data): b for b in boards if not b.scenario.orders}
    return [plain[pair] for pair in suite.boards.items() if pair in plain]


def _own_boards(boards: Sequence[Board], rows: Sequence[Row]) -> list[Board]:
    """Real and synthetic boards are never pooled."""
    own = [board for board in boards if set(board.rows).intersection(rows)]
    real = [board for board in own if not board.scenario.synthetic]
    if real and real != own:
        note("Boards on synthetic data are left out.")
    return real or own


def _contenders(boards: Sequence[Board], rows: Sequence[Row]) -> list[Contender]:
    """Those nearest to their defaults come first: picking by score would tune on test rows."""
    found: dict[str, Contender] = {}
    for board in boards:
        scored = [row for row in board.rows if row.by_seed and row in rows]
        for row in sorted(scored, key=lambda row: (-len(row.seeds), row.credit is not None)):
            found.setdefault(_key(row), Contender(_label(row))).rows.setdefault(board, row)
    return sorted(
        found.values(), key=lambda c: (-len(c.rows), len(c.first.strategy.changed), c.label)
    )


def _usual_rivals(
    boards: Sequence[Board], subject: Contender, field: Sequence[Contender]
) -> list[Contender]:
    """The strongest, the best on each board, the trivial ones, and the best that keeps all data."""
    one_each: dict[tuple[str, str], Contender] = {}
    for each in (subject, *field):
        one_each.setdefault((each.first.strategy.package, each.first.strategy.name), each)
    rivals = sorted(list(one_each.values())[1:], key=_weakness)
    trivial = [each for each in rivals if _is_trivial(each.first)]
    shown = [each for each in rivals if each not in trivial][:BEST_RIVALS] + trivial
    for board in boards:
        by_row = {each.rows.get(board): each for each in rivals}
        shown += [by_row[row] for row in board.rows if row.rank and row in by_row][:1]
    shown += [each for each in rivals if each.first.section == "keeps-all"][:1]
    return list(dict.fromkeys(shown))


def _is_trivial(row: Row) -> bool:
    return row.strategy.baseline or bool(row.spec and row.spec.trivial)


def _named(field: Sequence[Contender], names: Sequence[str]) -> list[Contender]:
    rivals = []
    for name in names:
        matches = [each for each in field if _is_called(each.first, name)]
        if not matches:
            raise UserError.unknown("rival on these boards:", name, (c.label for c in field))
        rivals.append(matches[0])
    return list(dict.fromkeys(rivals))


def _weakness(contender: Contender) -> tuple[int, int, float]:
    ranks = sum(row.rank is not None for row in contender.rows.values())
    places = [board.rows.index(row) for board, row in contender.rows.items()]
    return -ranks, -len(places), fmean(places)


def _key(row: Row) -> str:
    return digest(row.strategy.package, row.strategy.name, row.strategy.changed)


def _label(row: Row) -> str:
    """Without the marks that tell it from a namesake on its board."""
    return Row(row.runs).label


def _is_called(row: Row, name: str) -> bool:
    return name in (row.strategy.name, _label(row))


def _how_to_run(strategy: str, suite: Suite) -> str:
    return f"`cybercl run --strategy {strategy.split()[0]} --suite {suite.name}` runs them."
