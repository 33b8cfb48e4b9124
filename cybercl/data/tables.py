"""Reads a delimited or Parquet source in batches, each row with its line number."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import IO, Any, cast

import numpy as np
import polars as pl

from cybercl.data.header import LINES_SEARCHED, column_names, find_header
from cybercl.data.reading import LINE, Batch
from cybercl.data.sources import Hashing, Source
from cybercl.errors import UserError

MAX_LINE = 1 << 20
BLOCK = 16 << 20
SAMPLE = 1 << 20

Types = Mapping[str, type[pl.DataType]]
Work = Callable[[], Batch]
"""A batch yet to be parsed, so that threads can parse while the next is read."""


class Delimited:
    """Text with a header line."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self.source, self.encoding, self.sha256 = source, encoding, ""
        with self._open() as (stream, _, _):
            start = stream.read(SAMPLE)
        if b"\r" in start and b"\n" not in start:
            self.encoding = encoding or "utf-8"  # The text layer turns lone CRs into newlines.
        with self._open() as (stream, _, _):
            start = self._extend(stream.read(SAMPLE), stream, 1)
        lines = self._decode(start, 1).removeprefix("\ufeff").split("\n", LINES_SEARCHED)
        self.header = find_header(lines[:LINES_SEARCHED], str(source))
        self.separator = self.header.separator
        self.names = column_names(self.header.cells, str(source))

    def sample(self) -> pl.DataFrame:
        with closing(cast(Any, self.batches({}, SAMPLE))) as batches:
            rows = [work().rows for work, _ in islice(batches, 1)]
        return rows[0].drop(LINE) if rows else pl.DataFrame(schema=self._text_schema())

    def batches(self, types: Types, size: int | None = None) -> Iterator[tuple[Work, float]]:
        """Columns come in the types asked for where that is plain sailing, and else as text."""
        with self._open() as (stream, hashing, share):
            line = self.header.line + 1
            for _ in range(self.header.line):
                stream.readline()
            while block := self._extend(stream.read(size or BLOCK), stream, line):
                lines = _count(block, "\n") + (not block.endswith(b"\n"))
                yield partial(self._parse, block, line, lines, types), share()
                line += lines
            self.sha256 = hashing.hash.hexdigest()

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], Hashing, Callable[[], float]]]:
        with self.source.open() as (packed, share):
            stream: Any = (hashing := Hashing(packed))
            try:
                if self.encoding:
                    stream = _Recoded(io.TextIOWrapper(stream, self.encoding))
                yield stream, hashing, share
            except UnicodeError as error:
                raise UserError(
                    f"{self.source} is not {self.encoding} text ({error}). Give another --encoding."
                ) from error

    def _extend(self, block: bytes, stream: IO[bytes], line: int) -> bytes:
        """The block up to the end of its last row, which may have newlines inside quotes."""
        tail = [stream.readline(MAX_LINE + 1)]
        if b'"' in block or b'"' in tail[0]:
            quotes, spare = _count(block, '"') + tail[0].count(b'"'), MAX_LINE
            while quotes % 2 and spare > 0 and tail[-1]:
                tail.append(stream.readline(MAX_LINE + 1))
                quotes, spare = quotes + tail[-1].count(b'"'), spare - len(tail[-1])
        block = b"".join([block, *tail])
        start = 0
        while len(block) - start > MAX_LINE:
            if not (end := block.rfind(b"\n", start, start + MAX_LINE + 1) + 1):
                line += block.count(b"\n", 0, start)
                raise UserError(
                    f"{self.source}, line {line}: longer than {MAX_LINE:,} bytes, which is the "
                    "limit. Is this a table with one row a line?"
                )
            start = end
        return block

    def _decode(self, block: bytes, line: int) -> str:
        try:
            return block.decode()
        except UnicodeDecodeError as error:
            line += block.count(b"\n", 0, error.start)
            near = block[max(error.start - 12, 0) : error.end + 12]
            raise UserError(
                f"{self.source}, line {line}: {near!r} is not UTF-8 text. Name the encoding, as in "
                "--encoding cp1252 (Windows) or --encoding utf-16, or save the file as UTF-8 CSV."
            ) from None

    def _text_schema(self) -> dict[str, type[pl.DataType]]:
        return dict.fromkeys(self.names, pl.String)

    def _parse(self, block: bytes, line: int, lines: int, types: Types) -> Batch:
        # Polars would widen every blank line to a whole row, and so could run out of memory.
        if lines * len(self.names) <= 3 * len(block):
            for asked in (types, {}) if types else ({},):
                if (rows := self._quickly(block, lines, asked)) is not None:
                    return Batch(rows.with_row_index(LINE, line), f"{self.source}, line")
        return self._carefully(block, line)

    def _quickly(self, block: bytes, lines: int, types: Types) -> pl.DataFrame | None:
        """The rows, if each line is one row, and is blank or as wide as the header."""
        schema = self._text_schema() | dict(types)
        try:
            rows = pl.read_csv(
                block,
                has_header=False,
                separator=self.separator,
                quote_char='"' if b'"' in block else None,
                schema=schema,
            )
        except pl.exceptions.PolarsError:
            return None
        if len(rows) != lines:
            return None
        if (last := rows[self.names[-1]]).has_nulls():  # Polars pads short lines without a word.
            text, separator = block.split(b"\n"), self.separator.encode()
            for each in (text[row] for row in last.is_null().arg_true()):
                full = each.count(separator) + 1 == len(schema) and b'"' not in each
                if not full and each.strip(b" \r" + separator):
                    return None
        return rows

    def _carefully(self, block: bytes, line: int) -> Batch:
        # One more blank line, which only a quote that is left open can swallow.
        text = io.StringIO(self._decode(block, line).removesuffix("\n") + "\n\n", newline="")
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True)
        rows, blank, width, at = [], -1, len(self.names), line
        named = max(i for i, cell in enumerate(self.header.cells, 1) if cell)
        try:
            for cells in reader:
                if not any(map(str.strip, cells)):
                    blank += 1
                elif len(cells) >= named and not any(map(str.strip, cells[width:])):
                    rows.append([at, *cells[:width], *[None] * (width - len(cells))])
                else:
                    raise UserError(
                        f"{self.source}, line {at}: the header has {named} columns, but this line "
                        f"has {len(cells)}: {self.separator.join(cells)[:60]!r}. Mend or remove "
                        "it. Is the file cut short, or a quote left open?"
                    )
                at = line + reader.line_num
        except csv.Error as error:
            raise UserError(f"{self.source}, line {at}: {error}. Is a quote left open?") from error
        if cells:
            raise UserError(
                f"{self.source}, line {rows[-1][0] if rows else line}: there is a quote left open."
            )
        table = pl.DataFrame(rows, {LINE: pl.UInt32} | self._text_schema(), orient="row")
        return Batch(table, f"{self.source}, line", dropped=+Counter(blank=blank))


def _count(block: bytes, character: str) -> int:
    """Several times quicker than ``bytes.count``, and it lets other threads run."""
    pieces = np.array_split(np.frombuffer(block, np.uint8), len(block) // 2**18 + 1)
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


class _Recoded:
    """Text read as UTF-8 bytes."""

    def __init__(self, text: IO[str]) -> None:
        self.text = text

    def read(self, size: int) -> bytes:
        return self.text.read(size).encode()

    def readline(self, size: int = -1) -> bytes:
        return self.text.readline(size).encode()


class Parquet:
    separator = ","

    def __init__(self, source: Source) -> None:
        self.source, self.sha256 = source, ""
        with self._scan() as rows:
            self.names = column_names(rows.collect_schema().names(), str(source))

    def sample(self) -> pl.DataFrame:
        with self._scan() as rows:
            return self._typed(rows.head(10_000).collect(), {})

    def batches(self, types: Types) -> Iterator[tuple[Work, float]]:
        self.sha256 = self.source.sha256()
        with self._scan() as rows:
            total, step = rows.select(pl.len()).collect().item(), BLOCK // len(self.names) + 1
            for start in range(0, total, step):
                typed = self._typed(rows.slice(start, step).collect(), types)
                work = partial(Batch, typed.with_row_index(LINE, start + 1), f"{self.source}, row")
                yield work, min((start + step) / total, 1)

    def _typed(self, rows: pl.DataFrame, types: Types) -> pl.DataFrame:
        columns = []
        for name, column in zip(self.names, rows, strict=True):
            if column.dtype.is_nested() or column.dtype == pl.Binary:
                continue  # No reader is offered it, and it is reported as not read.
            if isinstance(column.dtype, pl.Duration):
                column = column.dt.total_microseconds() / 1e6
            numeric = column.dtype.is_numeric() and types.get(name, pl.String).is_float()
            columns.append(column.cast(types[name] if numeric else pl.String).alias(name))
        return pl.DataFrame(columns)

    @contextmanager
    def _scan(self) -> Iterator[pl.LazyFrame]:
        with self.source.open() as (stream, _):
            plain = isinstance(stream, io.BufferedReader)
            try:
                yield pl.scan_parquet(self.source.path if plain else stream.read(), glob=False)
            except pl.exceptions.PolarsError as error:
                raise UserError(f"{self.source} is not sound Parquet: {error}") from error


Table = Delimited | Parquet


def open_table(source: Source, encoding: str | None) -> Table:
    return Parquet(source) if source.start().startswith(b"PAR1") else Delimited(source, encoding)
