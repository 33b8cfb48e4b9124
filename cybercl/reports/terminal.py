"""Boards as tables in a terminal."""

from collections.abc import Sequence

from cybercl.progress import printable
from cybercl.reports import wording
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.results.standings import Standings, standings_of
from cybercl.tables import new_table, stdout

NAME_WIDTH = 15
"""Columns give way before a strategy's name is folded to less than this."""


def print_boards(boards: Sequence[Board]) -> None:
    for board in boards:
        scenario = board.scenario
        stdout.print(printable(f"\n{board.title}"), style="bold", end="")
        stdout.print(printable(f"  {scenario.fingerprint[:12]}"), style="dim")
        for caveat in filter(None, [scenario.note, *scenario.giveaways]):
            stdout.print(printable(caveat), style="yellow")
        _print_board(board)
        for line in _footnotes(board):
            stdout.print(printable(line), style="dim")
        if line := health_line(board):
            stdout.print(printable(line), style="yellow" if board.health.flags else "dim")
    for standings in standings_of(boards):
        if len(standings.boards) > 1:
            _print_standings(standings)


def health_line(board: Board) -> str:
    """What is known of the board's health. Empty if nothing is."""
    health, facts = board.health, []
    if health.trivial:
        facts.append(
            f"best trivial {wording.number(health.trivial.score)} ({health.trivial.label})"
        )
    if health.bound and health.room is not None:
        side = "above" if health.room < 0 else "under"
        facts.append(
            f"leader {wording.number(abs(health.room))} {side} all data ({health.bound.label})"
        )
    if health.distinct_attacks is not None:
        facts.append(f"{health.distinct_attacks:,} distinct test attacks")
    if health.near_twins is not None:
        facts.append(f"{health.near_twins:.0%} of test attacks with a near twin in training")
    flags = f" ({', '.join(health.flags)})" if health.flags else ""
    return f"Health{flags}: {'; '.join(facts) or 'not measured'}." if flags or facts else ""


def _footnotes(board: Board) -> list[str]:
    lines = [wording.caption(board)]
    if board.scenario.rules:
        lines.append(board.scenario.rules)
    if any(len(row.seeds) > 1 for row in board.rows):
        lines.append(board.covers)
    if any(row.difference for row in board.rows):
        lines.append("Gap: the difference from the leader, paired by seed.")
    if any(row.level for row in board.rows):
        lines.append(f"* {wording.TIED}")
    if any(map(wording.verified, board.rows)):
        lines.append("✓ shows the maintainers' own re-run.")
    return lines


def _print_board(board: Board) -> None:
    """One table a section, with equal widths, so that a section's title can span them."""
    scores = wording.columns(board)
    while True:
        cells = {row.id: _cells(board, row, scores) for row in board.rows}
        heads = [printable(head) for head, _ in cells[board.rows[0].id]]
        texts = {key: [text for _, text in each] for key, each in cells.items()}
        widths = [max(map(len, column)) for column in zip(heads, *texts.values(), strict=True)]
        room = stdout.width - sum(widths) - len(widths) + 1 + widths[1]
        if room >= min(widths[1], NAME_WIDTH) or len(scores) == 1:
            break
        # Accuracy says least about a detector, so it gives way first.
        scores.pop("accuracy" if "accuracy" in list(scores)[1:] else list(scores)[-1])
    widths[1] = max(min(widths[1], room), len(heads[1]))
    gap = 2 if sum(widths) + 2 * (len(widths) - 1) <= stdout.width else 1
    for index, (section, rows) in enumerate(board.sections.items()):
        if section != "ranked":
            stdout.print(wording.TRACKS[section], style="italic")
        table = new_table(heads, range(2, len(heads)), widths=widths, gap=gap, head=index == 0)
        for row in rows:
            table.add_row(*texts[row.id], style="bold" if row.rank == 1 else None)
        stdout.print(table)


def _cells(board: Board, row: Row, scores: dict[str, str]) -> list[tuple[str, str]]:
    """Each column's heading and text."""
    name = wording.one_line(wording.name(board, row))
    (first, heading), *others = scores.items()
    cells = [
        ("#", wording.place(row)),
        ("Strategy", f"{name} ✓" if wording.verified(row) else name),
        (heading, wording.with_interval(row.metrics.get(first))),
    ]
    if any(each.difference for each in board.rows):
        cells.append(("Gap", wording.with_interval(row.difference) if row.difference else ""))
    cells += [(heading, wording.mean(row.metrics.get(score))) for score, heading in others]
    return [
        *cells,
        ("State", wording.size(row.state_bytes)),
        ("Time", wording.duration(row.seconds)),
    ]


def _print_standings(standings: Standings) -> None:
    stdout.print(printable(f"\n{standings.title}"), style="bold")
    names = [board.scenario.name for board in standings.boards]
    table = new_table(["Strategy", "Mean rank", *names], range(1, len(names) + 2), gap=1)
    for entry in standings.entries:
        cells = [wording.one_line(entry.label), wording.number(entry.mean_rank, 2)]
        for board in standings.boards:
            row = entry.rows.get(board.scenario.name)
            cells.append(wording.mean(row.metrics.get(board.rank_by) if row else None))
        table.add_row(*cells)
    if standings.entries:
        stdout.print(table)
    stdout.print(wording.COVERAGE, style="dim")
    for entry in standings.left_out:
        if any(
            row.rank and not (row.credit or row.strategy.baseline) for row in entry.rows.values()
        ):
            lacks = f"{entry.label} has no rank on {', '.join(entry.lacks)}."
            stdout.print(printable(lacks), style="dim")
