"""Finds the separator and the header line of a delimited file, below any title."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cybercl.errors import UserError

MAX_COLUMNS = 10_000
LINES_SEARCHED = 200
SEPARATORS = ",;\t|"
IPV4 = re.compile(r"\d{1,3}(\.\d{1,3}){3}")
NUMERIC = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    cells: list[str]
    """As wide as the rows, which may end in one more separator than the header does."""
    separator: str
    line: int


def given_header(
    lines: Sequence[str], names: Sequence[str], separator: str | None, file: str
) -> Header:
    """For a file whose columns are named elsewhere: the separator that gives as many."""
    if separator:
        return Header(list(names), separator, 0)
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise UserError(f"{file} is empty.")
    widths = {each: _commonest([len(_cells(line, each)) for line in filled]) for each in SEPARATORS}
    if max(widths.values()) == 1:
        widths[" "] = len(filled[0].split())
    for each, width in widths.items():
        if width == len(names):
            return Header(list(names), each, 0)
    raise UserError(
        f"{len(names)} columns are named, but the lines of {file} have {max(widths.values())}."
    )


def find_header(lines: Sequence[str], file: str, separators: str) -> Header:
    found = [header for separator in separators if (header := _candidate(lines, separator))]
    if not found:
        first = next((line.strip() for line in lines if line.strip()), None)
        if first is None:
            raise UserError(f"{file} is empty.")
        raise UserError(
            f"{file} is not a table with commas, semicolons, tabs or bars between its columns. "
            f"It starts with {first[:60]!r}."
        )
    return max(found, key=lambda header: (sum(map(bool, header.cells)), -header.line))


def _candidate(lines: Sequence[str], separator: str) -> Header | None:
    """The first line that reaches as far right as most lines do, and is mostly filled."""
    rows = {number: _cells(line, separator) for number, line in enumerate(lines, 1)}
    rows = {number: row for number, row in rows.items() if sum(map(bool, row)) > 1}
    if not rows:
        return None
    reach = {n: max(i for i, cell in enumerate(row, 1) if cell) for n, row in rows.items()}
    usual, width = _commonest(list(reach.values())), _commonest([len(r) for r in rows.values()])
    for number, row in rows.items():
        # A header that is a name or two short is still the header, and its rows are then refused.
        wide_enough = reach[number] >= usual or (reach[number] > 0.7 * usual and usual > 4)
        if wide_enough and 2 * sum(map(bool, row)) > usual:
            unnamed = width - len(row) if usual <= len(row) else 0
            return Header(row + [""] * unnamed, separator, number)
    return None


def _commonest(values: list[int]) -> int:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value))


def _cells(line: str, separator: str) -> list[str]:
    if separator not in line or line.count(separator) > 2 * MAX_COLUMNS:
        return [cell.strip() for cell in line.split(separator, MAX_COLUMNS + 1)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def column_names(cells: Sequence[str], file: str) -> list[str]:
    """Tidy, distinct names. Empty and repeated ones are named as pandas names them."""
    if len(cells) > MAX_COLUMNS:
        raise UserError(f"{file} has more than {MAX_COLUMNS:,} columns, which is the limit.")
    names: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for position, cell in enumerate(cells):
        # "@" starts the store's own columns, and Polars reads "*" and "^...$" as patterns.
        stem = " ".join(unicodedata.normalize("NFC", cell).split()).lstrip("\ufeff@^*")
        name = stem = stem or f"Unnamed: {position}"
        while name in names:
            uses[stem] += 1
            name = f"{stem}.{uses[stem]}"
        names[name] = None
    return list(names)


def is_data(names: Sequence[str]) -> bool:
    """Whether what was taken for a header looks like a row of values."""
    numbers = [name for name in names if NUMERIC.fullmatch(name)]
    counted = ([str(n + start) for n in range(len(numbers))] for start in (0, 1))
    if len(numbers) > 2 and numbers in counted:  # As pandas names an array's columns.
        return False
    return 3 * len(numbers) >= len(names) or any(map(IPV4.fullmatch, names))


def headless(names: Sequence[str], file: str) -> UserError:
    return UserError(
        f"{file} has no header: its first line holds values, such as {', '.join(names[:6])}. "
        "Add a header line, or name the columns: --columns a,b,c"
    )
