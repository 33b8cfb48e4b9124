"""Streams one file into one Parquet part."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from math import isfinite
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from cybercl.data.batch import LABEL, LINE, REPAIRED, Batch
from cybercl.data.datasets import Column
from cybercl.data.flags import pack
from cybercl.data.labelling import Labelling
from cybercl.data.labels import respell, tidy
from cybercl.data.numbers import Numbers, is_placeholder
from cybercl.data.open_file import OpenFile, Types
from cybercl.data.reader import Reader
from cybercl.data.times import Times, in_seconds
from cybercl.errors import UserError
from cybercl.progress import progress

MAX_CATEGORIES = 1000
LARGE = 50_000_000
"""Parts of larger files are not compressed, which would take a third longer and slow each scan."""
ROW_GROUP = 65_536
LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Form:
    """What a file may leave open about how it is written."""

    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    columns: list[str] | None = None


@dataclass
class Account:
    """What became of a file's rows."""

    labels: Counter[str] = field(default_factory=Counter)
    labelled: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)
    repaired_rows: int = 0
    notes: dict[str, None] = field(default_factory=dict)


class WrongGuessError(Exception):
    """A column whose first rows held only placeholders has more in it further down."""

    def __init__(self, undecided: Sequence[str]) -> None:
        self.undecided = undecided


class Conversion:
    """The steps from a file's cells to stored rows. ``columns`` goes by the file's names."""

    def __init__(
        self,
        rows: OpenFile,
        columns: Mapping[str, Column],
        reader: Reader,
        form: Form,
        labelling: Labelling,
        categories: dict[str, set[str]],
    ) -> None:
        self.rows, self.columns, self.reader = rows, columns, reader
        self.labelling, self.categories, self.account = labelling, categories, Account()
        self.needed = labelling.needed(list(columns.values()), rows.file)
        self.optional = {
            name
            for name, column in columns.items()
            if column.role == "identifier" and column.name not in self.needed.values()
        }
        self.label = next((name for name, c in columns.items() if c.kind == "label"), None)
        self.numbers = Numbers(form.decimal or rows.decimal, rows.separator)
        self.numeric = {
            name: pl.Float32 if column.role == "feature" and not column.precise else pl.Float64
            for name, column in columns.items()
            if column.kind == "number"
        }
        self.times = {
            name: Times(form.dates, column.day_first, name in self.optional)
            for name, column in columns.items()
            if column.kind == "time"
        }
        features = [column for column in columns.values() if column.role == "feature"]
        self.measures = [column.name for column in features if column.kind == "number"]
        self.flags = [column.name for column in features if column.flag]
        self.words = [column for column in features if column.kind == "text"]

    def write(self, path: Path, undecided: Sequence[str]) -> Account:
        """Writes the part, unless no row is kept."""
        sample = self.rows.sample()
        self.numbers.settle(sample.select(*self.numeric).head(1000))
        self.sample = pl.DataFrame([sample[name].alias(c.name) for name, c in self.columns.items()])
        types: dict[str, type[pl.DataType]] = dict.fromkeys(self.columns, pl.String)
        if self.numbers.plain:
            types |= self.numeric | {n: pl.Float64 for n in self.times if in_seconds(sample[n])}
        with (
            progress(self.rows.file.name, 1) as advance,
            closing(self._parsed(types, advance)) as parsed,
        ):
            batches = self._batches(parsed, undecided)
            if (first := next(batches, None)) is not None:
                self._sink(first, batches, path)
        return self.account

    def _sink(self, first: pl.DataFrame, batches: Iterator[pl.DataFrame], path: Path) -> None:
        failures: list[Exception] = []

        def feed(*_: object) -> Iterator[pl.DataFrame]:
            try:
                yield from chain([first], batches)
            except Exception as error:  # Polars would pass on only its text.
                failures.append(error)

        large = self.rows.file.path.stat().st_size > LARGE
        try:
            register_io_source(feed, schema=first.schema).sink_parquet(
                path,
                compression="uncompressed" if large else "zstd",
                statistics=False,
                row_group_size=ROW_GROUP,
            )
        except (OSError, pl.exceptions.ComputeError) as error:  # As Polars reports a full disk.
            raise UserError(f"{path} cannot be written: {error}") from error
        if failures:
            raise failures[0]

    def _batches(self, parsed: Iterator[Batch], undecided: Sequence[str]) -> Iterator[pl.DataFrame]:
        account = self.account
        for batch in parsed:
            self._drop_what_is_no_row(batch)
            for cells in (batch.rows[name] for name in undecided if name in self.columns):
                if cells.dtype == pl.String and not is_placeholder(cells.unique()).all():
                    raise WrongGuessError(undecided)
            self._type(batch)
            if clean := getattr(self.reader, "clean", None):
                clean(batch)
            account.labelled.update(self.labelling.label(batch, self.rows.file, self.needed))
            account.labels.update(dict(batch.rows[LABEL].value_counts().rows()))
            self._finish(batch)
            account.dropped += batch.dropped
            account.repaired += batch.repaired
            account.notes |= dict.fromkeys(batch.notes)
            if REPAIRED in batch.rows:
                account.repaired_rows += int(batch.rows[REPAIRED].sum())
            if len(batch.rows):
                yield batch.rows.drop(LINE, REPAIRED, strict=False)

    def _parsed(
        self, types: Types, advance: Callable[[float], None]
    ) -> Generator[Batch, None, None]:
        """One thread reads ahead and two parse, while the caller converts."""
        works, done = self.rows.batches(types), 0.0
        with ThreadPoolExecutor(2) as parsing, ThreadPoolExecutor(1) as reading:
            started = ((parsing.submit(work), share) for work, share in works)
            ahead = partial(next, started, None)
            waiting = deque(reading.submit(ahead) for _ in range(2))
            while following := waiting.popleft().result():
                waiting.append(reading.submit(ahead))
                batch, share = following
                advance(share - done)
                done = share
                yield batch.result()

    def _drop_what_is_no_row(self, batch: Batch) -> None:
        if self.numeric:
            numbers = batch.rows[next(iter(self.numeric))]
            if numbers.dtype != pl.String and not numbers.has_nulls():
                return
        cells = [
            pl.col(n).cast(pl.String).str.strip_chars() for n in batch.rows.columns if n != LINE
        ]
        ends = [name for name in self.columns if batch.rows.schema[name] == pl.String]
        # Two columns say which rows need the closer look.
        ends = list(dict.fromkeys([self.label or ends[0], ends[-1]])) if ends else []
        texts = [batch.rows[name].str.strip_chars().fill_null("") for name in ends]
        if all((text == "").any() for text in texts):
            batch.drop(pl.all_horizontal(cell.fill_null("") == "" for cell in cells), "blank")
        if ends:
            same = (pl.col(n).str.strip_chars().str.to_lowercase() == n.lower() for n in ends)
            batch.drop(pl.all_horizontal(same), "repeats the header")

    def _type(self, batch: Batch) -> None:
        for name, times in self.times.items():
            times.convert(batch, name)
        self.numbers.convert(batch, self.numeric, self.optional)
        stored = [batch.rows[name] for name in (LINE, REPAIRED) if name in batch.rows]
        for name, column in self.columns.items():
            cells = respell(batch.rows[name], tidy) if name == self.label else batch.rows[name]
            if column.kind in ("text", "address", "label"):
                cells = cells.fill_null("")
            stored.append(cells.alias(column.name))
        if not self.label:
            stored.append(pl.repeat("", len(batch.rows), eager=True).alias(LABEL))
        batch.rows = pl.DataFrame(stored)
        batch.spelt = {column.name: name for name, column in self.columns.items()}
        batch.sample = self.sample

    def _finish(self, batch: Batch) -> None:
        self._narrow(batch)
        measures = map(batch.rows.get_column, self.measures)
        odd = [each.name for each in measures if each.has_nulls() or not isfinite(each.sum())]
        if odd:
            unfit = pl.any_horizontal(~pl.col(odd).is_finite().fill_null(False))
            batch.repair(unfit, "a missing or infinite number set to 0")
            mended = (pl.when(pl.col(n).is_finite()).then(n).otherwise(0).alias(n) for n in odd)
            batch.rows = batch.rows.with_columns(mended)
        if self.flags:
            pack(batch, self.flags)
        for column in self.words:
            self._note_values(batch, column)

    def _narrow(self, batch: Batch) -> None:
        schema = batch.rows.schema
        if wide := [name for name in self.measures if schema[name] != pl.Float32]:
            batch.rows = batch.rows.cast(dict.fromkeys(wide, pl.Float64))
            cells = pl.col(wide)
            beyond = cells.is_finite() & (cells.abs() > LARGEST)
            batch.repair(pl.any_horizontal(beyond), f"a number too large, set to {LARGEST:.1e}")
            narrow = pl.when(cells.is_finite()).then(cells.clip(-LARGEST, LARGEST))
            batch.rows = batch.rows.with_columns(narrow.cast(pl.Float32))

    def _note_values(self, batch: Batch, column: Column) -> None:
        known, cells = self.categories.setdefault(column.name, set()), batch.rows[column.name]
        if len(known) > MAX_CATEGORIES:
            return
        if column.split == "":
            known.update(filter(str.isalpha, {*cells.unique().str.join("").item()}))
            return
        names = {value: _category(value) for value in cells.unique().sort()}
        if changes := {value: name for value, name in names.items() if name != value}:
            batch.rows = batch.rows.with_columns(cells.replace(changes))
        for name in names.values():
            known.update({*name.split(column.split)} - {"", "-"} if column.split else [name])
            if len(known) > MAX_CATEGORIES and not column.guessed:
                why = f"is one more than the limit of {MAX_CATEGORIES:,} different values."
                batch.refuse(pl.col(column.name) == name, column.name, why)


def _category(text: str) -> str:
    return tidy(text).lower()
