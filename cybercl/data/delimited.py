"""Delimited text in batches, each row with its line number."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from cybercl.data.batch import LINE, Batch
from cybercl.data.files import File
from cybercl.data.header import LINES_SEARCHED, SEPARATORS, column_names, find_header, given_header
from cybercl.data.lines import Block, Lines, count
from cybercl.data.open_file import OpenFile, Types, Work
from cybercl.errors import UserError


class Delimited(OpenFile):
    """Text with one row a line. Given only a file, it finds the separator and the header.

    With ``names`` there is no header, and the rows start below ``skip`` lines. ``missing`` is what
    an empty cell holds. Lines that the pattern ``comments`` matches are passed over, and counted
    as dropped if there is a ``why``. Text without their ``sign`` is not searched for them.
    ``mend`` rewrites a block of whole lines before it is parsed.
    """

    def __init__(
        self,
        file: File,
        *,
        names: Sequence[str] | None = None,
        skip: int = 0,
        separator: str | None = None,
        quote: str | None = '"',
        decimal: str | None = None,
        missing: str | None = None,
        comments: str | None = None,
        sign: str = "",
        why: str | None = None,
        mend: Callable[[bytes], bytes] | None = None,
    ) -> None:
        self.file, self.quote, self.decimal, self.missing = file, quote, decimal, missing
        self.comments = re.compile(rf"\n(?:{comments})[^\n]*".encode()) if comments else None
        self.sign = sign.encode()
        self.why, self.mend, self.text = why, mend, Lines(file, quote)
        head = self.text.head(skip + LINES_SEARCHED)[skip:]
        if names:
            self.header = given_header(head, names, separator, str(file))
        else:
            self.header = find_header(head, str(file), separator or SEPARATORS)
        self.skip, self.separator = skip + self.header.line, self.header.separator
        self.names = column_names(self.header.cells, str(file))

    def sample(self) -> pl.DataFrame:
        return self._parse(self.text.first(self.skip), {}).rows.drop(LINE)

    def batches(self, types: Types) -> Iterator[tuple[Work, float]]:
        numbers = {name: dtype for name, dtype in types.items() if dtype != pl.String}
        for block in self.text.blocks(self.skip):
            yield partial(self._parse, block, numbers), block.share
        self.sha256 = self.text.sha256

    def _parse(self, block: Block, types: Types) -> Batch:
        text = self.mend(block.text) if self.mend else block.text
        text, lines = self._uncommented(text, np.arange(block.lines) + block.line)
        batch = Batch(pl.DataFrame(), f"{self.file}, line")
        if self.why and len(lines) < block.lines:
            batch.dropped[self.why] = block.lines - len(lines)
        # Polars would widen every blank line to a whole row, and so could run out of memory.
        if text and len(lines) * len(self.names) <= 3 * len(text):
            for asked in (types, {}) if types else ({},):
                if (rows := self._quickly(text, len(lines), asked)) is not None:
                    batch.rows = rows.insert_column(0, pl.Series(LINE, lines))
                    return batch
        self.text.decode(block.text, block.line)
        batch.rows, blank = self._carefully(text.decode(), [*lines.tolist(), block.line])
        batch.dropped += Counter(blank=blank)
        return batch

    def _uncommented(self, text: bytes, lines: np.ndarray) -> tuple[bytes, np.ndarray]:
        """The text without comments, and the numbers of the lines that remain."""
        if not self.comments or self.sign not in text:
            return text, lines
        # A pattern that starts with a newline is sought far quicker than one that starts with ^.
        if not (self.comments.match(b"\n" + text[:65_536]) or self.comments.search(text)):
            return text, lines
        text, keep, line, at = b"\n" + text, np.ones(len(lines), bool), 0, 0
        for found in self.comments.finditer(text):
            line, at = line + text.count(b"\n", at, found.start()), found.start()
            keep[line : line + found[0].count(b"\n")] = False
        return self.comments.sub(b"", text)[1:], lines[keep]

    def _quickly(self, text: bytes, lines: int, types: Types) -> pl.DataFrame | None:
        """The rows, if each line is one row, and is blank or as wide as the header."""
        schema = {name: types.get(name, pl.String) for name in self.names}
        quoted = bool(self.quote and self.quote.encode() in text)
        try:
            rows = pl.read_csv(
                text,
                has_header=False,
                separator=self.separator,
                quote_char=self.quote if quoted else None,
                null_values=self.missing,
                schema=schema,
            )
        except pl.exceptions.PolarsError:
            return None
        if len(rows) != lines:
            return None
        # Polars pads short lines without a word.
        if not (last := rows[self.names[-1]]).has_nulls():
            return rows
        if not quoted and count(text, self.separator) == lines * (len(schema) - 1):
            return rows
        split, separator = text.split(b"\n"), self.separator.encode()
        for each in (split[row] for row in last.is_null().arg_true()):
            full = each.count(separator) + 1 == len(schema)
            if (not full or (quoted and b'"' in each)) and each.strip(b" \r" + separator):
                return None
        return rows

    def _carefully(self, text: str, lines: list[int]) -> tuple[pl.DataFrame, int]:
        """The rows, and the number of blank lines."""
        # One more blank line, which only a quote that is left open can swallow.
        reader = csv.reader(
            io.StringIO(text.removesuffix("\n") + "\n\n" if text else "\n", newline=""),
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
        )
        rows, blank, width, at = [], -1, len(self.names), lines[0]
        named = max(i for i, cell in enumerate(self.header.cells, 1) if cell)
        try:
            for cells in reader:
                if not any(map(str.strip, cells)):
                    blank += 1
                elif len(cells) >= named and not any(map(str.strip, cells[width:])):
                    kept = [None if cell == self.missing else cell for cell in cells[:width]]
                    rows.append([at, *kept, *[None] * (width - len(cells))])
                else:
                    raise UserError(
                        f"{self.file}, line {at}: the header has {named} columns, but this line "
                        f"has {len(cells)}: {self.separator.join(cells)[:60]!r}. Mend or remove "
                        "it. Is the file cut short, or a quote left open?"
                    )
                at = lines[min(reader.line_num, len(lines) - 1)]
        except csv.Error as error:
            raise UserError(f"{self.file}, line {at}: {error}. Is a quote left open?") from error
        if cells:
            line = rows[-1][0] if rows else lines[0]
            raise UserError(f"{self.file}, line {line}: there is a quote left open.")
        schema = {LINE: pl.Int64} | dict.fromkeys(self.names, pl.String)
        return pl.DataFrame(rows, schema, orient="row"), blank
