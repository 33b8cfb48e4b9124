"""Plain tables and lines on stdout. Whatever they hold is shown as text."""

from collections.abc import Container, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cybercl.progress import printable

stdout = Console(markup=False, highlight=False, emoji=False)


def print_line(text: str) -> None:
    stdout.print(printable(text), soft_wrap=True)


def new_table(
    headings: Sequence[str],
    right: Container[int] = (),
    *,
    widths: Sequence[int] = (),
    gap: int = 2,
    head: bool = True,
) -> Table:
    """An empty table. The columns at the positions in ``right`` hold numbers."""
    table = Table(
        box=box.SIMPLE_HEAD,
        show_header=head,
        show_edge=False,
        pad_edge=False,
        padding=(0, gap - 1, 0, 0),
    )
    for index, heading in enumerate(headings):
        table.add_column(
            printable(heading),
            justify="right" if index in right else "left",
            overflow="fold",
            no_wrap=not index,
            width=widths[index] if widths else None,
        )
    return table


def table_of(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> Table:
    """Numbers go to the right, as does a column whose heading starts with ``>``."""
    values = [list(row) for row in rows]
    right = [
        index
        for index, heading in enumerate(headings)
        if heading.startswith(">")
        or all(type(row[index]) in (int, float, type(None)) for row in values)
    ]
    table = new_table([heading.removeprefix(">") for heading in headings], right)
    for row in values:
        table.add_row(*(Text(_cell(value)) for value in row))
    return table


def print_table(title: str, headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    stdout.print(printable(title), style="bold")
    stdout.print(table_of(headings, rows))
    stdout.print()


def _cell(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    return f"{value:,}" if isinstance(value, int) else printable(str(value))
