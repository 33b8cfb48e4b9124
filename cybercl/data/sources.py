"""Source files as streams of bytes, whatever they are packed in."""

import gzip
import hashlib
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, cast

from cybercl.errors import UserError
from cybercl.progress import printable

TABLES = (".csv", ".tsv", ".txt", ".parquet", ".binetflow")


@dataclass(frozen=True)
class Source:
    """A plain or gzipped file, or one member of a zip archive."""

    name: str
    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.member} in {self.path}" if self.member else str(self.path)

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], "Share"]]:
        """The uncompressed bytes, and a gauge of how far they have been read."""
        try:
            with ExitStack() as stack:
                if self.member:
                    archive = stack.enter_context(zipfile.ZipFile(self.path))
                    info = archive.getinfo(self.member)
                    if info.flag_bits & 1:
                        raise UserError(f"{self} needs a password. Unpack it first.")
                    packed, size = stack.enter_context(archive.open(info)), info.file_size
                else:
                    packed = stack.enter_context(self.path.open("rb"))
                    size = self.path.stat().st_size
                zipped = packed.read(2) == b"\x1f\x8b"
                packed.seek(0)
                stream = stack.enter_context(gzip.open(packed)) if zipped else packed
                yield cast(IO[bytes], stream), Share(packed, size)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise UserError(f"{self} is cut short or damaged ({error}). Copy it again.") from error

    def start(self) -> bytes:
        with self.open() as (stream, _):
            return stream.read(8)

    def sha256(self) -> str:
        with self.open() as (stream, _):
            return hashlib.file_digest(cast(Any, stream), "sha256").hexdigest()


@dataclass(frozen=True)
class Share:
    packed: IO[bytes]
    size: int

    def __call__(self) -> float:
        return self.packed.tell() / max(self.size, 1)


class Hashing(io.BufferedIOBase):
    """A stream that takes the checksum of what passes, to spare a second reading."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.hash = stream, hashlib.sha256()

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        self.hash.update(data := self.stream.read(-1 if size is None else size))
        return data

    def readline(self, size: int | None = -1) -> bytes:
        self.hash.update(data := self.stream.readline(-1 if size is None else size))
        return data

    read1 = read


def sources(paths: Iterable[Path]) -> list[Source]:
    """The tables in these files, sorted by their names, which are made to differ."""
    found = [source for path in dict.fromkeys(paths) for source in _within(path)]
    uses = Counter(source.name for source in found)
    named: dict[str, Source] = {}
    for source in found:
        if uses[source.name] > 1:
            folder = (source.path.absolute() / (source.member or "")).parent.name
            source = replace(source, name=printable(f"{folder}/{source.name}"))
        if named.setdefault(source.name, source) is not source:
            raise UserError(
                f"{named[source.name]} and {source} have the same name. Leave one out or rename it."
            )
    return [named[name] for name in sorted(named)]


def _within(path: Path) -> list[Source]:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name the files in it, as in {path / '*.csv'}")
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    whole = Source(_plain(path.name), path)
    if not whole.start().startswith(b"PK\x03\x04"):
        return [whole]
    try:
        with zipfile.ZipFile(path) as archive:
            members = [info.filename for info in archive.infolist() if not info.is_dir()]
    except zipfile.BadZipFile as error:
        raise UserError(f"{path} is cut short or damaged ({error}). Copy it again.") from error
    if "[Content_Types].xml" in members or "mimetype" in members:
        raise UserError(f"{path} is a spreadsheet or other document. Save it as CSV.")
    found = [Source(_plain(Path(member).name), path, member) for member in members]
    found = [s for s in found if not s.name.lower().startswith((".", "readme", "licen"))]
    if not found:
        raise UserError(f"{path} holds no table.")
    return [source for source in found if source.name.lower().endswith(TABLES)] or found


def _plain(name: str) -> str:
    return printable(name[:-3] if name.lower().endswith(".gz") else name)
