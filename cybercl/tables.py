"""Plain tables and lines on stdout. Whatever they hold is shown as text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from cybercl.progress import printable

stdout = Console(markup=False, highlight=False, emoji=False)


def print_line(text: str) -> None:
    stdout.print(printable(text), soft_wrap=True)


def print_table(title: str, headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    values = [list(row) for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        numbers = all(type(row[index]) in (int, float, type(None)) for row in values)
        table.add_column(
            printable(heading),
            justify="right" if numbers else "left",
            overflow="fold",
            no_wrap=not index,
        )
    for row in values:
        table.add_row(*map(_cell, row))
    stdout.print(printable(title), style="bold")
    stdout.print(table)
    stdout.print()


def _cell(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    return f"{value:,}" if isinstance(value, int) else printable(str(value))
