"""Streams one file into one Parquet part."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from math import isfinite
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from cybercl.data.batch import LABEL, LINE, REPAIRED, Batch
from cybercl.data.flags import pack
from cybercl.data.labels import Labels, respell, tidy
from cybercl.data.numbers import Numbers
from cybercl.data.reader import Reader
from cybercl.data.rows import Rows
from cybercl.data.store import Column
from cybercl.data.times import Times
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
    dropped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)
    repaired_rows: int = 0


class Conversion:
    """The steps from a file's cells to stored rows. ``columns`` goes by the file's names."""

    def __init__(
        self,
        rows: Rows,
        columns: Mapping[str, Column],
        reader: Reader,
        form: Form,
        labels: Labels,
        categories: dict[str, set[str]],
    ) -> None:
        self.rows, self.columns, self.reader = rows, columns, reader
        self.labels, self.categories, self.account = labels, categories, Account()
        self.numbers = Numbers(form.decimal or rows.decimal, rows.separator)
        self.numeric = {
            name: pl.Float32 if column.role == "feature" and not column.precise else pl.Float64
            for name, column in columns.items()
            if column.kind == "number"
        }
        self.times = {
            name: Times(form.dates, column.day_first)
            for name, column in columns.items()
            if column.kind == "time"
        }
        features = [column for column in columns.values() if column.role == "feature"]
        self.measures = [column.name for column in features if column.kind == "number"]
        self.flags = [column.name for column in features if column.flag]
        self.words = [column.name for column in features if column.kind == "text"]

    def write(self, path: Path) -> Account:
        sample = self.rows.sample()
        self.numbers.settle(sample.select(*self.numeric).head(1000))
        self.sample = pl.DataFrame([sample[name].alias(c.name) for name, c in self.columns.items()])
        with (
            progress(self.rows.file.name, 1) as advance,
            closing(self._parsed(advance)) as parsed,
        ):
            self._sink(self._batches(parsed), path)
        return self.account

    def _sink(self, batches: Iterator[pl.DataFrame], path: Path) -> None:
        first = next(batches, None)
        if first is None:
            why = "".join(f"; dropped {n:,}: {why}" for why, n in self.account.dropped.items())
            raise UserError(f"{self.rows.file} has no rows to keep{why}.")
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

    def _batches(self, parsed: Iterator[Batch]) -> Iterator[pl.DataFrame]:
        for batch in parsed:
            self._type(batch)
            if clean := getattr(self.reader, "clean", None):
                clean(batch)
            self._label(batch)
            self._finish(batch)
            self.account.dropped += batch.dropped
            self.account.repaired += batch.repaired
            if REPAIRED in batch.rows:
                self.account.repaired_rows += int(batch.rows[REPAIRED].sum())
            if len(batch.rows):
                yield batch.rows.drop(LINE, REPAIRED, strict=False)

    def _parsed(self, advance: Callable[[float], None]) -> Generator[Batch, None, None]:
        types: dict[str, type[pl.DataType]] = dict.fromkeys(self.columns, pl.String)
        types |= self.numeric if self.numbers.plain else {}
        waiting: deque[Future[Batch]] = deque()
        done = 0.0
        with ThreadPoolExecutor(2) as threads:
            for work, share in self.rows.batches(types):
                waiting.append(threads.submit(work))
                advance(share - done)
                done = share
                if len(waiting) > 2:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    def _type(self, batch: Batch) -> None:
        label = next(name for name, column in self.columns.items() if column.kind == "label")
        batch.rows = batch.rows.with_columns(respell(batch.rows[label], tidy).fill_null(""))
        self._drop_what_is_no_row(batch, label)
        for name, times in self.times.items():
            times.convert(batch, name)
        self.numbers.convert(batch, self.numeric)
        stored = []
        for name, column in self.columns.items():
            cells = batch.rows[name]
            if column.kind in ("text", "address"):
                cells = cells.fill_null("")
            stored.append(cells.alias(column.name))
        batch.rows = pl.DataFrame([batch.rows[LINE], *stored])
        batch.spelt = {column.name: name for name, column in self.columns.items()}
        batch.sample = self.sample

    def _drop_what_is_no_row(self, batch: Batch, label: str) -> None:
        labels = {each.casefold() for each in batch.rows[label].unique()}
        if "" in labels:
            blank = pl.exclude(LINE).cast(pl.String).str.strip_chars().fill_null("") == ""
            batch.drop(pl.all_horizontal(blank), "blank")
        if label.casefold() in labels:
            names = [label, *[name for name in self.columns if name != label][-1:]]
            cells = (pl.col(n).cast(pl.String).str.strip_chars().str.to_lowercase() for n in names)
            same = (cell == name.lower() for cell, name in zip(cells, names, strict=True))
            batch.drop(pl.all_horizontal(same), "repeats the header")

    def _label(self, batch: Batch) -> None:
        self._limit(batch, LABEL, {*self.labels.seen}, "Is this the right --label?")
        batch.rows = batch.rows.with_columns(respell(batch.rows[LABEL], self.labels.name))
        batch.drop(pl.col(LABEL).is_null(), "no label (--benign '' keeps them as benign)")
        self.account.labels.update(dict(batch.rows[LABEL].value_counts().rows()))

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
        for name in self.words:
            batch.rows = batch.rows.with_columns(respell(batch.rows[name], _category))
            known = self.categories.setdefault(name, set())
            self._limit(batch, name, known, "In a plain table, --set ignore=COLUMN leaves it out.")

    def _narrow(self, batch: Batch) -> None:
        schema = batch.rows.schema
        if wide := [name for name in self.measures if schema[name] != pl.Float32]:
            batch.rows = batch.rows.cast(dict.fromkeys(wide, pl.Float64))
            cells = pl.col(wide)
            beyond = cells.is_finite() & (cells.abs() > LARGEST)
            batch.repair(pl.any_horizontal(beyond), f"a number too large, set to {LARGEST:.1e}")
            narrow = pl.when(cells.is_finite()).then(cells.clip(-LARGEST, LARGEST))
            batch.rows = batch.rows.with_columns(narrow.cast(pl.Float32))

    @staticmethod
    def _limit(batch: Batch, name: str, known: set[str], fix: str) -> None:
        for value in batch.rows[name].unique(maintain_order=True).drop_nulls():
            known.add(value.casefold() if name == LABEL else value)
            if len(known) > MAX_CATEGORIES:
                why = f"is one more than the limit of {MAX_CATEGORIES:,} different values. {fix}"
                batch.refuse(batch.rows[name] == value, name, why)


def _category(text: str) -> str:
    return tidy(text).lower()
