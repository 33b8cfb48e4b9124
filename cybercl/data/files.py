"""A user's files as streams of bytes, whatever they are packed in."""

import hashlib
import io
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from cybercl.errors import UserError
from cybercl.progress import printable

TABLES = (".csv", ".tsv", ".txt", ".parquet", ".binetflow", ".log", ".labeled", ".json", ".arff")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


@dataclass(frozen=True)
class File:
    """A plain or compressed file, or one member of a zip archive."""

    name: str
    path: Path
    member: str | None = None
    encoding: str | None = None
    """Of its text, where the user has named one."""
    companions: tuple["File", ...] = ()
    """Files of the same card that hold no rows, such as a list of feature names."""

    def __str__(self) -> str:
        return f"{self.member} in {self.path}" if self.member else str(self.path)

    @property
    def folder(self) -> str:
        return (self.path.absolute() / (self.member or "")).parent.name

    @contextmanager
    def open(self) -> Iterator["Stream"]:
        """The uncompressed bytes."""
        with ExitStack() as stack:
            packed: Any
            if self.member:
                archive = stack.enter_context(zipfile.ZipFile(self.path))
                info = archive.getinfo(self.member)
                if info.flag_bits & 1:
                    raise UserError(f"{self} needs a password. Unpack it first.")
                packed, size = stack.enter_context(archive.open(info)), info.file_size
                packed.name = ""
            else:
                packed, size = stack.enter_context(self.path.open("rb")), self.path.stat().st_size
                packed.raw.name = ""  # xopen then goes by the content: browsers unpack a .gz.
            yield Stream(self, stack.enter_context(xopen(packed, "rb", threads=0)), packed, size)

    def start(self, size: int = 65_536) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def head(self, size: int = 65_536) -> str:
        """The start of the text, by which to tell its format."""
        return self.start(size).decode(self.encoding or "utf-8", "replace").lstrip("\ufeff \r\n")

    def sha256(self) -> str:
        with self.open() as stream:
            while stream.read(1 << 20):
                pass
            return stream.hash.hexdigest()


class Stream(io.BufferedIOBase):
    """A file's bytes. It takes the checksum of what passes, to spare a second reading."""

    def __init__(self, file: File, unpacked: IO[bytes], packed: IO[bytes], size: int) -> None:
        self.file, self.unpacked, self.packed, self.size = file, unpacked, packed, size
        self.hash = hashlib.sha256()

    @property
    def share(self) -> float:
        """How much of the file has been read."""
        return self.packed.tell() / max(self.size, 1)

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        return self._pass(self.unpacked.read, size)

    def readline(self, size: int | None = -1) -> bytes:
        return self._pass(self.unpacked.readline, size)

    read1 = read

    def _pass(self, read: Callable[[int], bytes], size: int | None) -> bytes:
        try:
            data = read(-1 if size is None else size)
        except Exception as error:  # Each decompressor has errors of its own.
            raise _damaged(self.file, error) from error
        self.hash.update(data)
        return data


def _damaged(file: File, error: Exception) -> UserError:
    return UserError(f"{file} is cut short or damaged ({error}). Copy it again.")


def files_in(paths: Iterable[Path], whole: Callable[[File], bool] = lambda _: False) -> list[File]:
    """The files in the order given, with names that differ.

    A zip archive stands for its members, unless ``whole`` says that it is a format of its own.
    """
    found = [file for path in dict.fromkeys(paths) for file in _within(path, whole)]
    uses = Counter(file.name for file in found)
    named: dict[str, File] = {}
    for file in found:
        name = printable(f"{file.folder}/{file.name}") if uses[file.name] > 1 else file.name
        if name in named:
            name = printable(str(file))
        named[name] = replace(file, name=name)
    return list(named.values())


def _within(path: Path, whole: Callable[[File], bool]) -> list[File]:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name the files in it, as in {path / '*'}")
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    file = File(plain_name(path.name), path)
    start = file.start(512)
    if start[257:262] == b"ustar":
        raise UserError(f"{path} is a tar archive. Unpack it (tar xf), and name the files in it.")
    if not start.startswith(b"PK\x03\x04") or whole(file):
        return [file]
    try:
        with zipfile.ZipFile(path) as archive:
            members = sorted(info.filename for info in archive.infolist() if not info.is_dir())
    except zipfile.BadZipFile as error:
        raise _damaged(file, error) from error
    if "[Content_Types].xml" in members or "mimetype" in members:
        raise UserError(f"{path} is a spreadsheet or other document. Save it as CSV.")
    found = [File(plain_name(Path(member).name), path, member) for member in members]
    found = [each for each in found if not each.name.lower().startswith((".", "readme", "licen"))]
    if not found:
        raise UserError(f"{path} holds no table.")
    # Logs and JSON beside tables are likelier to be notes on them than more rows.
    for endings in (TABLES[:5], TABLES[5:]):
        if tables := [each for each in found if each.name.lower().endswith(endings)]:
            return tables
    return found


def plain_name(name: str) -> str:
    return printable(name.rpartition(".")[0] if name.lower().endswith(COMPRESSED) else name)
