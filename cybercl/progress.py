"""Notes and progress bars. They go to stderr, which leaves stdout to the data."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def note(text: str) -> None:
    stderr.print(printable(text), soft_wrap=True)


@contextmanager
def progress(
    what: str, total: float | None = None, hidden: bool = False
) -> Iterator[Callable[[float], None]]:
    """A bar, and the function that advances it. With no total it shows only that time passes."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    visible = not hidden and (stderr.is_terminal or stderr.is_jupyter)
    with Progress(
        *columns, TimeElapsedColumn(), console=stderr, transient=True, disable=not visible
    ) as bars:
        bar = bars.add_task(printable(what), total=total)
        yield lambda amount: bars.advance(bar, amount)
