"""A text file in blocks of whole lines, as UTF-8."""

import io
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any, NamedTuple, cast

import numpy as np

from cybercl.data.files import File
from cybercl.errors import UserError

MAX_LINE = 1 << 20
BLOCK = 16 << 20
SAMPLE = 1 << 20


class Block(NamedTuple):
    text: bytes
    line: int
    """The number of its first line."""
    lines: int
    share: float
    """How much of the file has been read."""


class Lines:
    """``quote`` is the character within pairs of which a newline does not end a row."""

    def __init__(self, file: File, quote: str | None = None) -> None:
        self.file, self.quote, self.encoding, self.sha256 = file, quote, file.encoding, ""
        start = file.start(SAMPLE)
        if b"\r" in start and b"\n" not in start:
            self.encoding = file.encoding or "utf-8"  # The text layer turns lone CRs into newlines.

    def first(self, skip: int = 0) -> Block:
        """About a megabyte."""
        with closing(cast(Any, self.blocks(skip, SAMPLE))) as blocks:
            return next(blocks, Block(b"", skip + 1, 0, 1))

    def head(self, count: int) -> list[str]:
        return self.decode(self.first().text, 1).split("\n", count)[:count]

    def blocks(self, skip: int = 0, size: int | None = None) -> Iterator[Block]:
        with self.file.open() as opened:
            stream: Any = opened
            text: Any = (
                _Recoded(io.TextIOWrapper(stream, self.encoding)) if self.encoding else stream
            )
            line = skip + 1
            try:
                for _ in range(skip):
                    text.readline()
                while block := self._extend(text.read(size or BLOCK), text, line):
                    block = block.removeprefix(b"\xef\xbb\xbf")
                    lines = count(block, "\n") + (not block.endswith(b"\n"))
                    yield Block(block, line, lines, stream.share)
                    line += lines
            except UnicodeError as error:
                raise UserError(
                    f"{self.file} is not {self.encoding} text ({error}). Give another --encoding."
                ) from error
            self.sha256 = stream.hash.hexdigest()

    def decode(self, block: bytes, line: int) -> str:
        try:
            return block.decode()
        except UnicodeDecodeError as error:
            line += block.count(b"\n", 0, error.start)
            near = block[max(error.start - 12, 0) : error.end + 12]
            raise UserError(
                f"{self.file}, line {line}: {near!r} is not UTF-8 text. Name the encoding, as in "
                "--encoding cp1252 (Windows) or --encoding utf-16, or save the file as UTF-8 CSV."
            ) from None

    def _extend(self, block: bytes, stream: IO[bytes], line: int) -> bytes:
        """The block up to the end of its last row."""
        tail = [stream.readline(MAX_LINE + 1)]
        if self.quote and ((quote := self.quote.encode()) in block or quote in tail[0]):
            quotes, spare = count(block, self.quote) + tail[0].count(quote), MAX_LINE
            while quotes % 2 and spare > 0 and tail[-1]:
                tail.append(stream.readline(MAX_LINE + 1))
                quotes, spare = quotes + tail[-1].count(quote), spare - len(tail[-1])
        block = b"".join([block, *tail])
        start = 0
        while len(block) - start > MAX_LINE:
            if not (end := block.rfind(b"\n", start, start + MAX_LINE + 1) + 1):
                line += block.count(b"\n", 0, start)
                raise UserError(
                    f"{self.file}, line {line}: longer than {MAX_LINE:,} bytes, which is the "
                    "limit. Is this a table with one row a line?"
                )
            start = end
        return block


def count(block: bytes, character: str) -> int:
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
