"""Numbers as people write them: padded, grouped, in hexadecimal, or with a decimal comma."""

from collections.abc import Mapping

import polars as pl

from cybercl.data.batch import Batch

MISSING = ["", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none", "(empty)", "<na>"]
_WORDS = {"true": "1", "false": "0", "∞": "inf", "-∞": "-inf"}
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
"""1,234 is a fraction in one country and a whole number in the next."""


def _written_with(point: str) -> str:
    group = r"[.\s'’]" if point == "," else r"[,\s'’]"  # noqa: RUF001
    whole = rf"(\d*|[1-9]\d{{0,2}}({group}\d{{3}}){{1,5}})"
    return rf"^[-+]?{whole}([{point}]\d*)?(e[-+]?\d+)?$"


def _tidy(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars().str.to_lowercase().str.replace("−", "-", literal=True)
    return text.replace(_WORDS | dict.fromkeys(MISSING))


def _read(text: pl.Series, point: str) -> pl.Series:
    cell = pl.first()
    digits = cell.str.replace_all(rf"[^\de+{point}-]", "").str.replace(",", ".", literal=True)
    return text.to_frame().select(
        pl.when(cell.str.contains(_written_with(point)))
        .then(digits.cast(pl.Float64, strict=False))
        .when(cell.str.starts_with("0x"))
        .then(cell.str.slice(2).str.to_integer(base=16, strict=False))
        .when(cell.str.contains("inf"))
        .then(cell.cast(pl.Float64, strict=False))
        .alias(text.name)
    )[text.name]


def numeric_share(text: pl.Series) -> float | None:
    """The share of the filled cells that are numbers in some spelling. None if none is filled."""
    if len(text) and not text.cast(pl.Float64, strict=False).has_nulls():
        return 1
    filled = _tidy(text).drop_nulls()
    numeric = _read(filled, ".").is_not_null() | _read(filled, ",").is_not_null()
    return int(numeric.sum()) / len(filled) if len(filled) else None


class Numbers:
    """Reads one file's numbers. The first rows that show its decimal mark settle it."""

    def __init__(self, point: str | None, separator: str) -> None:
        self.point = point
        self.doubtful = ".," if separator == ";" else ","

    @property
    def plain(self) -> bool:
        """Whether whatever a program would read as a number is that number."""
        return self.point == "." or (self.point is None and "." not in self.doubtful)

    def settle(self, rows: pl.DataFrame) -> None:
        if self.point or not rows.width:
            return
        cells = pl.concat([column.rename("") for column in rows])
        cells = cells.filter(cells.str.contains("[.,]"))
        if self.plain and not cells.str.contains(",", literal=True).any():
            self.point = "." if len(cells) else None
            return
        cells = _tidy(cells.unique())
        dot, comma = (cells.str.contains(_written_with(point)) for point in ".,")
        dots, commas = (dot & ~comma).sum(), (comma & ~dot).sum()
        self.point = "." if dots > commas else "," if commas else None

    def convert(self, batch: Batch, types: Mapping[str, type[pl.DataType]]) -> None:
        schema = batch.rows.schema
        if names := [name for name in types if schema[name] == pl.String]:
            self.settle(batch.rows.select(names))
            numbers = [self._column(batch, name).cast(types[name]) for name in names]
            batch.rows = batch.rows.with_columns(numbers)

    def _column(self, batch: Batch, name: str) -> pl.Series:
        text = batch.rows[name]
        dotted = text.str.replace(",", ".", literal=True) if self.point == "," else text
        numbers = dotted.cast(pl.Float64, strict=False)
        simple = self.plain or not text.str.contains(".", literal=True).any()
        if simple and numbers.null_count() == text.null_count():
            return numbers
        text = _tidy(text)
        if self.point is None:
            batch.refuse(
                text.str.contains(_EITHER) & text.str.contains(f"[{self.doubtful}]"),
                name,
                "may be a fraction or a whole number. Name the decimal mark: "
                "--set decimal=. or --set decimal=,",
            )
        numbers = _read(text, self.point or ".")
        mark = "comma" if self.point == "," else "point"
        batch.refuse(
            numbers.is_null() & text.is_not_null(),
            name,
            f"is not a number (with a decimal {mark}). Mend it, or export the file again if a "
            "spreadsheet changed it. In a plain table, --set text=COLUMN reads a column as text.",
        )
        return numbers
