"""Any table, as delimited text, Parquet or JSON lines. Names and values decide the features."""

from collections.abc import Sequence

import polars as pl

import cybercl
from cybercl_readers.column_guesses import (
    FINGERPRINT,
    IDENTIFIER,
    LABELS,
    guess,
    key,
    kind_of,
    label_columns,
    mostly,
)
from cybercl_readers.leaks import numbering_rows, restating_label

Names = str | list[str]


class PlainTable:
    """Settings name columns: to read as ``text``, to ``ignore``, or to ``keep`` as features."""

    def __init__(self, *, text: Names = "", ignore: Names = "", keep: Names = "") -> None:
        self.text, self.ignore, self.keep = map(_listed, (text, ignore, keep))
        self.date_and_clock: tuple[str, str] | None = None

    @staticmethod
    def claims(header: Sequence[str]) -> int:
        return 1

    @staticmethod
    def recognises(file: cybercl.File) -> int:
        return is_json(file)

    @staticmethod
    def identifies(name: str) -> bool:
        return bool(IDENTIFIER.fullmatch(key(name)) or FINGERPRINT.fullmatch(key(name)))

    def open(self, file: cybercl.File) -> cybercl.OpenFile | None:
        return cybercl.JsonLines(file) if is_json(file) else None

    def columns(self, sample: pl.DataFrame) -> dict[str, cybercl.Column]:
        names = {cybercl.squash(name): name for name in sample.columns}
        if unknown := (self.text | self.ignore | self.keep) - names.keys():
            raise cybercl.UserError.unknown("column", min(unknown), sample.columns)
        sample = sample.drop(name for name in sample.columns if cybercl.squash(name) in self.ignore)
        columns = {}
        for cells in sample:
            name, text = cells.name, cybercl.squash(cells.name) in self.text
            if cybercl.squash(name) in self.keep:
                kind = "text" if text else kind_of(cells)
                columns[name] = cybercl.Column(name=name, kind=kind, precise=True)
            elif column := self.column(cells, text):
                columns[name] = column
        label, attack = label_columns(sample.drop(names[each] for each in self.keep - self.ignore))
        if label:
            columns[label] = cybercl.Column(name=label, kind="label", guessed=True)
        if attack:
            columns[attack] = cybercl.Column(
                name=attack,
                kind="text",
                role="internal",
                means="attack name",
                why="names the attack",
            )
        self.date_and_clock = _date_and_clock(sample, columns)
        return columns

    def column(self, cells: pl.Series, text: bool) -> cybercl.Column | None:
        """What to store a column as, or None to pass it over."""
        return guess(cells, text=text)

    def clean(self, batch: cybercl.Batch) -> None:
        if self.date_and_clock and {*self.date_and_clock} <= {*batch.rows.columns}:
            date, clock = map(pl.col, self.date_and_clock)
            forms = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p")
            clock = clock.str.strip_chars().str.replace(",", ".", literal=True)
            clock = pl.coalesce(clock.str.to_time(form, strict=False) for form in forms)
            batch.repair(date.is_not_null() & clock.is_null(), "a time of day is left missing")
            batch.rows = batch.rows.with_columns(date.dt.combine(clock, "us"))

    def review(self, parts: list[pl.LazyFrame], features: list[cybercl.Column]) -> dict[str, str]:
        features = [column for column in features if column.guessed]
        rows = pl.concat(part.select(*(c.name for c in features), "@label") for part in parts)
        numeric = [column.name for column in features if column.kind == "number"]
        named = [column.name for column in features if LABELS.fullmatch(key(column.name))]
        return (
            dict.fromkeys(numbering_rows(parts, numeric), "numbers the rows")
            | dict.fromkeys(named, "another label")
            | dict.fromkeys(restating_label(rows, features), "restates the label")
        )


def is_json(file: cybercl.File) -> bool:
    return file.head().startswith("{")


def _date_and_clock(
    sample: pl.DataFrame, columns: dict[str, cybercl.Column]
) -> tuple[str, str] | None:
    """The first time column and a column of clock times, if the first has only dates."""
    date = next((name for name, column in columns.items() if column.kind == "time"), None)
    if not date or mostly(sample[date].drop_nulls(), r":|\d{9}"):
        return None
    for name, column in columns.items():
        if (column.kind, column.role) == ("text", "identifier") and "time" in key(name):
            return (date, name) if mostly(sample[name].drop_nulls(), r"^\s*\d\d?:\d\d") else None
    return None


def _listed(names: Names) -> set[str]:
    return {cybercl.squash(n) for n in (names.split(",") if isinstance(names, str) else names) if n}
