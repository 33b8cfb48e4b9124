"""Boards as tables in a terminal."""

from collections.abc import Sequence

from rich import box
from rich.table import Table

from cybercl.progress import printable
from cybercl.reports import wording
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.results.standings import Standings, standings_of
from cybercl.tables import stdout

NAME_WIDTH = 15
"""Columns give way before a strategy's name is folded to less than this."""


def print_boards(boards: Sequence[Board]) -> None:
    for board in boards:
        scenario = board.scenario
        stdout.print(printable(f"\n{scenario.title}"), style="bold", end="")
        stdout.print(printable(f"  {scenario.fingerprint[:12]}"), style="dim")
        if scenario.note:
            stdout.print(printable(scenario.note), style="yellow")
        _print_board(board)
        stdout.print(printable(wording.caption(board)), style="dim")
        if any(row.level for row in board.rows):
            stdout.print(f"* {wording.TIED}", style="dim")
        if any(row.credit for row in board.rows):
            stdout.print("✓ re-run by the maintainers. The rest is unverified.", style="dim")
    for standings in standings_of(boards):
        if len(standings.boards) > 1:
            stdout.print(f"\n{standings.title}", style="bold")
            stdout.print(_standings(standings))
            stdout.print(wording.COVERAGE, style="dim")


def _print_board(board: Board) -> None:
    """One table a track, with equal widths, so that a track's title can span them."""
    scores = wording.columns(board)
    while True:
        heads = ["#", "Strategy", *map(printable, scores.values()), "State", "Time"]
        cells = {row.id: _cells(board, row, list(scores)) for row in board.rows}
        widths = [max(map(len, column)) for column in zip(heads, *cells.values(), strict=True)]
        room = stdout.width - sum(widths) - len(widths) + 1 + widths[1]
        if room >= min(widths[1], NAME_WIDTH) or len(scores) == 1:
            break
        scores.popitem()
    widths[1] = max(min(widths[1], room), len(heads[1]))
    gap = 2 if sum(widths) + 2 * (len(widths) - 1) <= stdout.width else 1
    for index, (track, rows) in enumerate(board.sections.items()):
        if track != "ranked":
            stdout.print(wording.TRACKS[track], style="italic")
        table = _table(show_header=index == 0, gap=gap)
        for column, (head, width) in enumerate(zip(heads, widths, strict=True)):
            table.add_column(
                head, width=width, overflow="fold", justify="left" if column < 2 else "right"
            )
        for row in rows:
            table.add_row(*cells[row.id], style="bold" if row.rank == 1 else None)
        stdout.print(table)


def _cells(board: Board, row: Row, scores: list[str]) -> list[str]:
    return [
        wording.place(row),
        printable(wording.name(board, row)).replace("\n", " ") + " ✓" * wording.verified(row),
        wording.with_interval(row.metrics.get(scores[0])),
        *(wording.mean(row.metrics.get(score)) for score in scores[1:]),
        wording.size(row.state_bytes),
        wording.duration(row.seconds),
    ]


def _standings(standings: Standings) -> Table:
    table = _table(show_header=True, gap=2)
    table.add_column("Strategy", overflow="fold")
    table.add_column("Mean rank", justify="right")
    table.add_column("Boards", justify="right")
    for entry in standings.entries:
        if entry.ranks:
            cells = wording.number(entry.mean_rank, 2), str(len(entry.ranks))
            table.add_row(printable(entry.label).replace("\n", " "), *cells)
    return table


def _table(*, show_header: bool, gap: int) -> Table:
    return Table(
        box=box.SIMPLE_HEAD,
        show_header=show_header,
        show_edge=False,
        pad_edge=False,
        padding=(0, gap - 1, 0, 0),
    )
