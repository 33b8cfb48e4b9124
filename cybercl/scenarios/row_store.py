"""Every row that a plan can draw. The values stay in a cache file, and are read when needed."""

import hashlib
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from cybercl import registry
from cybercl.code_keys import code_key, engine_key
from cybercl.contracts import BENIGN, Features, Flags, Integers
from cybercl.errors import UserError
from cybercl.scenarios.hashing import Hashes, vector_hashes
from cybercl.scenarios.lock import Lock
from cybercl.scenarios.scaling import rounded_logs
from cybercl.specs import ReaderSpec
from cybercl.storage import digest, home, replacing, write_text

if TYPE_CHECKING:
    from cybercl.scenarios.source import Source

BLOCK_BYTES = 1 << 22


@dataclass(frozen=True, eq=False)
class RowStore:
    """A row's *position* is its place in these arrays."""

    rows: Integers
    """The rows' numbers in the source, ascending."""
    vector: Hashes
    """Equal where two rows look equal to a strategy."""
    labels: list[str]
    label: NDArray[np.int32]
    """Positions in ``labels``, where 0 is benign."""
    window: Integers | None
    verified: Flags | None
    width: int
    binary: bool
    values: bytes | Path
    """Row after row, as little-endian float32 or, if ``binary``, as bits."""
    entry: Path | None = None
    """The folder of the cache from which the arrays are mapped."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Mapped arrays cost nothing to send to a worker, or to fork there.
        return (_mapped, (self.entry,)) if self.entry else (RowStore, tuple(vars(self).values()))

    def positions_of(self, rows: Integers) -> Integers:
        """Where rows of the source are, given their numbers."""
        whole_source = self.rows[-1] == len(self.rows) - 1
        return rows if whole_source else self.rows.searchsorted(rows)

    def raw(self, positions: Integers) -> Features:
        # Mapping the file anew each time lets go of the pages that earlier periods read.
        if isinstance(self.values, Path):
            stored = np.memmap(self.values, np.uint8, "r").view(np.ndarray)
        else:
            stored = np.frombuffer(self.values, np.uint8)
        taken = stored.reshape(len(self.rows), -1).take(positions, axis=0)
        if self.binary:
            return np.unpackbits(taken, axis=1, count=self.width).astype(np.float32)
        return taken.view("<f4")

    def value_blocks(self) -> Iterator[bytes]:
        if isinstance(self.values, Path):
            with self.values.open("rb") as file:
                while block := file.read(BLOCK_BYTES):
                    yield block
        else:
            yield self.values

    def in_memory(self) -> "RowStore":
        """For a machine that cannot see this one's files."""
        return replace(self, values=b"".join(self.value_blocks()), entry=None)

    def keep(self, key: str) -> None:
        """Completes the cache entry, which vouches that the rows have the lock's fingerprint."""
        if not isinstance(self.values, Path):
            return
        entry, arrays = _folder() / key, self._arrays()
        with suppress(OSError):
            for name, array in arrays.items():
                with replacing(entry / f"{name}.npy") as scratch, scratch.open("wb") as file:
                    np.save(file, array)
            rest = {"labels": self.labels, "width": self.width, "binary": self.binary}
            contents = {"arrays": list(arrays), "values": self.values.name, "rest": rest}
            write_text(entry / "entry.json", json.dumps(contents | {"crc": self._crc()}))

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def _crc(self) -> int:
        forms = [(each.dtype.str, each.shape) for each in self._arrays().values()]
        crc = zlib.crc32(digest(forms, self.labels, self.width, self.binary).encode())
        for array in self._arrays().values():
            crc = zlib.crc32(array.data, crc)
        for block in self.value_blocks():
            crc = zlib.crc32(block, crc)
        return crc


def cached_rows(key: str) -> RowStore | None:
    """None where the entry is missing or damaged."""
    entry = _folder() / key
    try:
        store = _mapped(entry)
        sound = store._crc() == json.loads((entry / "entry.json").read_text())["crc"]
    except (OSError, ValueError, LookupError, TypeError, EOFError):
        return None
    return store if sound else None


def _mapped(entry: Path) -> RowStore:
    contents = json.loads((entry / "entry.json").read_text())
    arrays: dict[str, Any] = {"window": None, "verified": None}
    for name in contents["arrays"]:
        arrays[name] = np.load(entry / f"{name}.npy", "r").view(np.ndarray)
    values = entry.parent / contents["values"]
    return RowStore(**arrays, **contents["rest"], values=values, entry=entry)


def read_rows(source: "Source", lock: Lock) -> RowStore:
    rows = lock.plan.all_rows()
    if not len(rows):
        raise UserError(f"{lock.scenario.name} would have no rows. Raise its sizes in [settings].")
    if rows[-1] >= len(source):
        raise lock.mismatch("it has fewer rows")
    values: bytes | Path
    # Scenarios on the same rows share one file.
    parts = [part.id for part in lock.parts()]
    alike = parts, lock.features, lock.recipe.reader, lock.binary, reading_code(lock)
    path = _folder() / f"{digest(alike, hashlib.sha256(rows.data).hexdigest())}.values"
    try:
        with replacing(path) as scratch, scratch.open("wb") as file:
            vector = _copy_values(source, rows, lock, file)
        values = path
    except OSError:  # A read-only store only costs memory.
        memory = io.BytesIO()
        vector = _copy_values(source, rows, lock, memory)
        values = memory.getvalue()
    codes = source.label[rows]
    attacks = np.setdiff1d(np.flatnonzero(np.bincount(codes)), [0])
    window, verified = source.column("@window"), source.column("@verified")
    return RowStore(
        rows=rows,
        vector=vector,
        labels=[BENIGN, *(source.labels[code] for code in attacks)],
        label=np.searchsorted(attacks, codes, side="right").astype(np.int32),
        window=None if window is None else window[rows],
        verified=None if verified is None else verified[rows],
        width=len(lock.features),
        binary=lock.binary,
        values=values,
    )


def reading_code(lock: Lock) -> list[str]:
    """Digests of the code that lies between a stored dataset and these rows."""
    return [engine_key(), code_key(registry.find(ReaderSpec, lock.dataset.reader))]


def _copy_values(source: "Source", rows: Integers, lock: Lock, file: BinaryIO) -> Hashes:
    """Writes the rows' values, and returns their vectors' hashes."""
    vectors = []
    for raw in source.compact_blocks(rows, lock.features):
        stored: NDArray[Any]
        if lock.binary:
            ones = raw == 1
            if np.count_nonzero(ones) != np.count_nonzero(raw):
                raise lock.mismatch("it has values other than 0 and 1")
            stored = np.ascontiguousarray(np.packbits(ones, axis=1))
            vectors.append(vector_hashes(stored))
        else:
            stored = np.ascontiguousarray(raw, "<f4")
            vectors.append(vector_hashes(_levels(stored, lock)))
        file.write(stored.data)
    return np.concatenate(vectors)


def _levels(raw: Features, lock: Lock) -> NDArray[Any]:
    """Whole numbers that are equal just where a strategy is given equal values."""
    if lock.recipe.scaling == "log":
        return rounded_logs(raw, lock.features, lock.zoom)
    bits = (raw + np.float32(0)).view(np.int32)
    return bits ^ (bits >> 16)  # The low bits of a round number are all zero.


def _folder() -> Path:
    return home().absolute() / "cache" / "rows"
