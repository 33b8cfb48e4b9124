"""The datasets on this machine: a folder each, with a manifest and one Parquet file a source."""

import hashlib
import re
import shutil
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import xxhash

from cybercl import registry
from cybercl.data.cards import cards
from cybercl.errors import UserError
from cybercl.locking import exclusively
from cybercl.storage import Model, NewerFormatError, Stored, digest, home, write_text

MANIFEST = "dataset.json"

Kind = Literal["number", "text", "address", "time", "label"]
Role = Literal["feature", "identifier", "internal"]
Meaning = Literal[
    "source address",
    "destination address",
    "source port",
    "destination port",
    "protocol",
    "seconds",
    "milliseconds",
    "microseconds",
    "flow id",
    "attack name",
]
_ENDS = re.compile("end|last|stop|^te$|^ltime$", re.IGNORECASE)


class Column(Model):
    """What a column of a file is stored as.

    Strategies see a ``feature``. An ``identifier`` is seen only where a recipe includes it, and an
    ``internal`` column only by the reader's own steps.
    """

    name: str
    kind: Kind = "number"
    role: Role = "feature"
    precise: bool = False
    """For features: the reader computes with it, so it gets Float64 rather than Float32."""
    flag: bool = False
    """For features: it is always 0 or 1, and is stored as one bit."""
    day_first: bool = False
    """For times: the format itself says that 01/02/2018 is in February."""
    split: str | None = None
    """For text: a cell lists values, parted by this. With "", each letter is a value."""
    means: Meaning | None = None
    """What rules and alerts may take it for. A unit of time stands for the flow's duration."""
    why: str = ""
    """Why it is not a feature, for the user."""
    guessed: bool = False
    """Its kind was told from the first rows, and gives way to what later ones show."""


def row_time(columns: Sequence[Column]) -> str | None:
    """A row's time is when its flow began, so an end serves only where there is no other."""
    times = [column.name for column in columns if column.kind == "time"]
    return min(times, key=lambda name: bool(_ENDS.search(name)), default=None)


def end_time(columns: Sequence[Column]) -> str | None:
    return next((c.name for c in columns if c.kind == "time" and _ENDS.search(c.name)), None)


class Part(Model):
    """The rows of one source file."""

    file: str
    sha256: str
    """Of the uncompressed source. Another edition of a card's file has the card's checksum."""
    id: str
    """Changes whenever the stored values could."""
    rows: int
    labels: dict[str, int]
    labelled: dict[str, int] = {}
    """With rules or alerts: how many rows got their label from each."""
    repaired_rows: int = 0
    repaired: dict[str, int] = {}
    dropped: dict[str, int] = {}
    notes: list[str] = []
    size: int
    """Bytes of the Parquet file."""
    checksum: str | None = None
    """XXH3-128 of the Parquet file. Format 1 has none."""

    @property
    def stored_as(self) -> str:
        return f"{digest(self.id, self.file)[:16]}.parquet"


class Dataset(Stored):
    """The manifest of a dataset. Replacing this file is what changes the store."""

    noun = "dataset manifest"

    format: int = 2
    name: str
    synthetic: bool = False
    reader: str
    options: dict[str, Any] = {}
    columns: list[Column]
    categories: dict[str, list[str]] = {}
    """The values of each text feature."""
    left_out: dict[str, str] = {}
    """Why each column that is not a feature is not one."""
    skipped: dict[str, str] = {}
    """Why each file that gave no part gave none."""
    parts: list[Part]

    @property
    def labels(self) -> dict[str, int]:
        return dict(sum((Counter(part.labels) for part in self.parts), Counter()).most_common())

    def path(self, part: Part) -> Path:
        """The part's Parquet file, checked to be whole."""
        path = _folders()[self.name] / part.stored_as
        if not path.is_file() or path.stat().st_size != part.size or not self._sound(part, path):
            raise UserError(
                f"{path} is missing or damaged. It held the rows of {part.file}: "
                f"fetch {self.name!r} again, or import it again with --replace."
            )
        return path

    def _sound(self, part: Part, path: Path) -> bool:
        if part.checksum:
            return checksum(path) == part.checksum
        # Format 1: what can be checked is checked once, and the checksum noted for later.
        written = path.with_name(MANIFEST).stat().st_mtime_ns
        noted = home() / "cache" / "checksums" / digest(str(path.resolve()), written)
        if noted.is_file():
            return checksum(path) == noted.read_text(encoding="utf-8", errors="replace")
        from cybercl.data.unchecked_parts import plausible

        card = cards().get(self.name)
        listed = next((f for f in card.files if f.sha256 == part.sha256), None) if card else None
        features = [c.name for c in self.columns if (c.role, c.kind) == ("feature", "number")]
        if not plausible(path, part.labels, features, listed):
            return False
        with suppress(OSError):
            write_text(noted, checksum(path))
        return True


def checksum(path: Path) -> str:
    status = path.stat()
    return _checksum(path.absolute(), status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(4096)
def _checksum(path: Path, *_unchanged_since: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def _folders() -> dict[str, Path]:
    roots = [home(), *registry.benchmark_folders()]
    manifests = (path for root in roots for path in (root / "datasets").glob(f"*/{MANIFEST}"))
    return {path.parent.name: path.parent for path in manifests}


def present() -> list[str]:
    return sorted(_folders())


def shipped(name: str) -> bool:
    """Whether the dataset comes ready-made with a package, and so cannot be changed."""
    return _folders().get(name, home() / "datasets" / name).parent != home() / "datasets"


def open_dataset(name: str) -> Dataset:
    if folder := _folders().get(name):
        return Dataset.read(folder / MANIFEST).model_copy(update={"name": name})
    if card := cards().get(name):
        raise UserError(f"The dataset {name!r} is not on this machine. Get it: {card.how_to_get}")
    unknown = UserError.unknown("dataset", name, {*present(), *cards()})
    raise UserError(f"{unknown} Bring in your own files with: cybercl data import NAME FILE...")


@contextmanager
def staging(name: str) -> Iterator[Path]:
    """The right to change a dataset, and an empty folder for its new parts."""
    root = home() / "staging"
    with exclusively(root / f"{registry.check_name('dataset', name)}.lock"):
        _written(name)  # Refuses before the work, rather than after it.
        for left in root.glob(f"{name}.{'[0-9a-f]' * 32}.tmp"):  # By a command that was killed.
            shutil.rmtree(left, ignore_errors=True)
        folder = root / f"{name}.{uuid.uuid4().hex}.tmp"
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def commit(dataset: Dataset, staged: Path) -> None:
    """Moves the staged parts in, and only then switches the manifest and clears the old parts."""
    folder, old = home() / "datasets" / dataset.name, _written(dataset.name)
    folder.mkdir(parents=True, exist_ok=True)
    for path in staged.glob("*.parquet"):
        path.replace(folder / path.name)
    dataset.write(folder / MANIFEST)
    for name in old - {part.stored_as for part in dataset.parts}:
        (folder / name).unlink(missing_ok=True)


def _written(name: str) -> set[str]:
    """The files that the dataset's manifest shows to be cybercl's."""
    path = home() / "datasets" / name / MANIFEST
    try:
        return {part.stored_as for part in Dataset.read(path).parts} if path.exists() else set()
    except NewerFormatError:
        raise
    except UserError as error:
        raise UserError(
            f"{error}. It may not be cybercl's, so it is left alone. Move or delete it."
        ) from error
