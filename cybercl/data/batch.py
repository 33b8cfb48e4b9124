"""Some rows of a file, with the count of those that were dropped or repaired."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from cybercl.errors import UserError

LINE = "@line"
REPAIRED = "@repaired"
LABEL = "@label"


@dataclass
class Batch:
    """Some rows of a file. They are changed through these methods, so that users are told."""

    rows: pl.DataFrame
    place: str
    """The file, and the word for a position in it: ``flows.csv, line``."""
    spelt: Mapping[str, str] = field(default_factory=dict)
    """Each column's name in the file."""
    sample: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The file's first rows as text, under the stored names, for what holds of a whole file."""
    dropped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    """What the user should know of how the file was read."""

    def drop(self, where: pl.Expr | pl.Series, why: str) -> None:
        if (found := self._find(where)).any():
            self.dropped[why] += int(found.sum())
            self.rows = self.rows.filter(~found)

    def repair(self, where: pl.Expr | pl.Series, why: str) -> None:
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
