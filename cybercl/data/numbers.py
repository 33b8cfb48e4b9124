"""Numbers as people write them: padded, grouped, in hexadecimal, or with a decimal comma."""

import re
from collections.abc import Iterable, Mapping

import polars as pl

from cybercl.data.batch import Batch
from cybercl.errors import UserError

MISSING = ["", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none", "(empty)", "<na>"]
_WORDS = {"true": "1", "false": "0", "∞": "inf", "-∞": "-inf"}
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
"""1,234 is a fraction in one country and a whole number in the next."""
_PREFIXES = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_SHORTENED = r"^\s*([\d.,]+) ?([kKMGT])\s*$"
_DURATION = r"^(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$"
_TSHARK = re.compile(r"(frame|eth|arp|ip|ipv6|icmp|tcp|udp|dns|http|tls|wlan)\.[a-z]")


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


def is_placeholder(text: pl.Series) -> pl.Series:
    """For each cell, whether it holds what programs write for nothing: a dash, say, or a zero."""
    return _tidy(text).str.contains(r"^0+([.,]0*)?$").fill_null(True)


def numeric_share(text: pl.Series) -> float | None:
    """The share of the filled cells that are numbers in some spelling. None if none is filled."""
    if len(text) and not text.cast(pl.Float64, strict=False).has_nulls():
        return 1
    filled = _tidy(text.str.extract(_SHORTENED, 1).fill_null(text)).drop_nulls()
    numeric = _read(filled, ".").is_not_null() | _read(filled, ",").is_not_null()
    return int(numeric.sum()) / len(filled) if len(filled) else None


class Numbers:
    """Reads one file's numbers. The first rows that show its decimal mark settle it."""

    def __init__(self, point: str | None, separator: str) -> None:
        self.point, self.given = point, point is not None
        self.doubtful = ".," if separator == ";" else ","

    @property
    def plain(self) -> bool:
        """Whether whatever a program would read as a number is that number."""
        return self.point == "." or (self.point is None and "." not in self.doubtful)

    def settle(self, rows: pl.DataFrame) -> None:
        if self.point or not rows.width:
            return
        cells = _with_marks(rows)
        if self.plain and not cells.str.contains(",", literal=True).any():
            self.point = "." if len(cells) else None
            return
        cells = _tidy(_with_marks(column for column in rows if not _lists(column)).unique())
        dot, comma = (cells.str.contains(_written_with(point)) for point in ".,")
        dots, commas = (dot & ~comma).sum(), (comma & ~dot).sum()
        self.point = "." if dots > commas else "," if commas else None

    def convert(
        self, batch: Batch, types: Mapping[str, type[pl.DataType]], optional: set[str]
    ) -> None:
        """What is no number is missing in an ``optional`` column, and refused in the others."""
        schema, faults = batch.rows.schema, []
        names = [name for name in types if schema[name] == pl.String]
        self.settle(batch.rows.select(names))
        numbers = []
        for name in names:
            try:
                numbers.append(self._column(batch, name, name in optional).cast(types[name]))
            except UserError as error:
                faults.append(str(error))
        if faults:
            more = [f"And {len(faults) - 20} more columns."] if faults[20:] else []
            raise UserError("\n".join(faults[:20] + more))
        batch.rows = batch.rows.with_columns(numbers)

    def _column(self, batch: Batch, name: str, optional: bool) -> pl.Series:
        text = batch.rows[name]
        if not self.given and not optional and _lists(text):
            batch.refuse(
                text.str.contains(",", literal=True),
                name,
                "looks like several values. Export one (tshark -E occurrence=f) or, if it is one "
                "number, name the decimal mark: --set decimal=. or --set decimal=,",
            )
        dotted = text.str.replace(",", ".", literal=True) if self.point == "," else text
        numbers = dotted.cast(pl.Float64, strict=False)
        simple = self.plain or not text.str.contains(".", literal=True).any()
        if simple and numbers.null_count() == text.null_count():
            return numbers
        factor = text.str.extract(_SHORTENED, 2).replace_strict(_PREFIXES, return_dtype=pl.Float64)
        text = _tidy(text.str.extract(_SHORTENED, 1).fill_null(text))
        if text.drop_nulls().str.contains(_DURATION).all():
            return _seconds(text)
        if self.point is None and not optional:
            batch.refuse(
                text.str.contains(_EITHER) & text.str.contains(f"[{self.doubtful}]"),
                name,
                "may be a fraction or a whole number. Name the decimal mark: "
                "--set decimal=. or --set decimal=,",
            )
        numbers = _read(text, self.point or ".") * factor.fill_null(1)
        unread = numbers.is_null() & text.is_not_null()
        if optional:
            batch.repair(unread, f"{name!r} is no number, and is left missing")
            return numbers
        mark = "comma" if self.point == "," else "point"
        batch.refuse(
            unread,
            name,
            f"is not a number (with a decimal {mark}). Mend it, or export the file again if a "
            "spreadsheet changed it. In a plain table, --set text=COLUMN reads a column as text.",
        )
        batch.repair(factor.is_not_null(), "a rounded number such as 1.2 M written out")
        return numbers


def _with_marks(columns: Iterable[pl.Series]) -> pl.Series:
    cells = pl.concat([pl.Series(dtype=pl.String), *(column.rename("") for column in columns)])
    return cells.filter(cells.str.contains("[.,]"))


def _seconds(text: pl.Series) -> pl.Series:
    parts = text.str.replace(r",(\d+)$", ".$1").str.extract_groups(_DURATION).struct.unnest()
    days, hours, minutes, seconds = parts.cast(pl.Float64)
    return (((days.fill_null(0) * 24 + hours) * 60 + minutes) * 60 + seconds).alias(text.name)


def _lists(text: pl.Series) -> bool:
    """Whether commas part values, as in a packet's ``64,128`` for its outer and inner TTL."""
    commas = text.str.contains(",", literal=True)
    listed = text.filter(commas).str.strip_chars()
    if not 0 < len(listed) < len(text) / 2 or not listed.str.contains(r"^\d+(,\d+)+$").all():
        return False
    if _TSHARK.match(text.name):
        return True
    byte = r"(\d|[1-9]\d|1\d\d|2[0-4]\d|25[0-5])"
    cells = text.str.strip_chars().drop_nulls()
    return len(cells) >= 10 and bool(cells.str.contains(rf"^{byte}(,[12]\d\d)?$").all())
