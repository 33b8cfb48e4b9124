"""An opened file: its column names, and its rows in batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import polars as pl

from cybercl.data.batch import LINE, Batch
from cybercl.data.files import File
from cybercl.data.header import column_names
from cybercl.errors import UserError

SAMPLE_CELLS = 2_000_000
BATCH_CELLS = 16_000_000

Types = Mapping[str, type[pl.DataType]]
Work = Callable[[], Batch]
"""A batch yet to be parsed, so that threads can parse while the next is read."""


class OpenFile:
    """What ``Delimited``, ``JsonLines`` and ``Frames`` have in common."""

    file: File
    names: list[str]
    sha256: str = ""
    """Of the file, once its batches have been read."""
    decimal: str | None = "."
    """The decimal mark, where the format fixes it."""
    separator: str = ","

    def sample(self) -> pl.DataFrame:
        """The first rows, as text."""
        raise NotImplementedError

    def batches(self, types: Types) -> Iterator[tuple[Work, float]]:
        """Batches, each with the share of the file read so far.

        They hold at least the columns named, as the types asked for where that is plain sailing,
        and else as text.
        """
        raise NotImplementedError


class Frames(OpenFile):
    """Rows that a function yields as data frames."""

    decimal = None

    def __init__(self, file: File, read: Callable[[], Iterable[pl.DataFrame]]) -> None:
        self.file, self.read = file, read
        first = next(iter(read()), None)
        if first is None or not first.width:
            raise UserError(f"{file} is empty.")
        self.written = first.columns
        self.names = column_names(first.columns, str(file))
        self.first = first.head(min(10_000, SAMPLE_CELLS // first.width)).rechunk()
        self.total = 0
        """The number of rows, where it is known beforehand."""

    def sample(self) -> pl.DataFrame:
        return self._typed(self.first, dict.fromkeys(self.names, pl.String))

    def batches(self, types: Types) -> Iterator[tuple[Work, float]]:
        self.sha256, done = self.file.sha256(), 0
        for frame in self.read():
            if frame.columns != self.written:
                raise UserError(f"{self.file}, row {done + 1}: the columns change here.")
            for rows in frame.iter_slices(BATCH_CELLS // frame.width):
                typed = self._typed(rows, types).with_row_index(LINE, done + 1)
                done += len(rows)
                yield partial(Batch, typed, f"{self.file}, row"), done / max(self.total, done)

    def _typed(self, rows: pl.DataFrame, types: Types) -> pl.DataFrame:
        columns = []
        for name, column in zip(self.names, rows, strict=True):
            if name not in types or column.dtype.is_nested() or column.dtype == pl.Binary:
                continue  # No reader is offered a list or bytes: it is reported as not read.
            if isinstance(column.dtype, pl.Duration):
                column = column.dt.total_microseconds() / 1e6
            numeric = column.dtype.is_numeric() and types[name].is_float()
            columns.append(column.cast(types[name] if numeric else pl.String).alias(name))
        return pl.DataFrame(columns)


def parquet(file: File) -> Frames:
    with file.open() as stream:
        plain = stream.unpacked is stream.packed and not file.member
        scan = pl.scan_parquet(file.path if plain else stream.read(), glob=False)

    def collect(query: pl.LazyFrame) -> pl.DataFrame:
        try:
            return query.collect()
        except pl.exceptions.PolarsError as error:
            raise UserError(f"{file} is not sound Parquet: {error}") from error

    def read() -> Iterator[pl.DataFrame]:
        yield (first := collect(scan.head(10_000)))
        step = BATCH_CELLS // first.width
        for start in range(len(first), total, step):
            yield collect(scan.slice(start, step))

    total = collect(scan.select(pl.len())).item()
    frames = Frames(file, read)
    frames.total = total
    return frames
