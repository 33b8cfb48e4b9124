"""What a reader is, and what it is given. Separators, numbers and dates are not its concern."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from cybercl.data.store import Column
from cybercl.errors import UserError

LINE = "@line"
REPAIRED = "@repaired"


def squash(name: str) -> str:
    """A name without its letter case, spaces, hyphens and underscores, for comparing."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass
class Batch:
    """Some rows of a file. They are changed through these methods, so that users are told."""

    rows: pl.DataFrame
    place: str
    """The file, and the word for a position in it: ``flows.csv, line``."""
    spelt: Mapping[str, str] = field(default_factory=dict)
    """Each column's name in the file."""
    dropped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)

    def drop(self, where: pl.Expr, why: str) -> None:
        if (found := self._find(where)).any():
            self.dropped[why] += int(found.sum())
            self.rows = self.rows.filter(~found)

    def repair(self, where: pl.Expr, why: str) -> None:
        """Counts rows as repaired. The caller changes their values in ``rows``."""
        if (found := self._find(where)).any():
            self.repaired[why] += int(found.sum())
            before = self.rows.get_column(REPAIRED, default=False)
            self.rows = self.rows.with_columns((found | before).alias(REPAIRED))

    def refuse(self, where: pl.Expr | pl.Series, column: str, why: str) -> None:
        """Stops the import at the first such row, naming its line and the column's value."""
        if (found := self._find(where)).any():
            line, value = self.rows.filter(found).select(LINE, column).row(0)
            shown = "an empty cell" if value is None else repr(str(value)[:80])
            name = self.spelt.get(column, column)
            raise UserError(f"{self.place} {line}, column {name!r}: {shown} {why}")

    def _find(self, where: pl.Expr | pl.Series) -> pl.Series:
        found = where if isinstance(where, pl.Series) else self.rows.select(where).to_series()
        return found.fill_null(False)


class Reader(Protocol):
    """A file format. The keyword parameters of ``__init__`` are its settings.

    It may also have any of:

    - ``clean(batch: Batch) -> None``, to mend rows. They have the stored names and types, with the
      label as ``@label``.
    - ``review(parts: list[pl.LazyFrame], features: list[Column]) -> dict[str, str]``, to say, once
      all rows are read, which features must not be features, and why.
    - ``aggregate(flows: pl.LazyFrame, *, ...) -> pl.LazyFrame``, to turn one file's rows into those
      that scenarios see. Its settings come from a recipe's ``[reader]`` table. Of its columns,
      those named ``@...`` pass through, numbers are features and text is an address.
    """

    @staticmethod
    def claims(header: Sequence[str]) -> int:
        """How well the header fits, 0 for not at all. The highest claim reads the file."""

    def columns(self, sample: pl.DataFrame) -> Mapping[str, Column]:
        """The columns to keep, by their names in the files' first rows, which come as text."""
