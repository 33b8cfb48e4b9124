"""A dataset's rows as scenarios see them: numeric features, a label and perhaps a time."""

import uuid
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cybercl import registry
from cybercl.code_keys import source_hash
from cybercl.contracts import Features, Integers
from cybercl.data.datasets import Column, Dataset, Part, checksum, row_time
from cybercl.data.flags import WORD, flag, unpack, words
from cybercl.data.reader import squash
from cybercl.errors import UserError
from cybercl.parameters import resolve
from cybercl.specs import ReaderSpec
from cybercl.storage import digest, home, replacing

_NO_TIME = pl.repeat(None, pl.len(), dtype=pl.Datetime("us"))


class FeatureView:
    """Some parts of a dataset, with the identifiers that were asked for."""

    def __init__(
        self,
        dataset: Dataset,
        parts: Sequence[Part],
        include: Sequence[str] = (),
        options: Mapping[str, Any] = MappingProxyType({}),
    ) -> None:
        self._stored, columns = _rows(dataset, parts, options)
        self._flags = [column.name for column in columns if column.flag]
        self._numbers: dict[str, pl.Expr] = {}
        self.features: list[str] = []
        """The default features: Float32 and finite."""
        for column in columns:
            if column.role == "feature":
                made = {} if column.flag else _feature(column, dataset)
                self.features += [column.name] if column.flag else made
                self._numbers |= made
        asked = [_identifier(name, columns, dataset) for name in include]
        included = {name: values for column in asked for name, values in _numbers(column).items()}
        self._numbers |= included
        self.included = list(included)
        """Numbers made from the identifiers that were asked for."""
        time = row_time(columns)
        self._marks = []
        for part, frame in zip(parts, self._stored, strict=True):
            has = frame.collect_schema().names()
            if lacking := [column.name for column in asked if column.name not in has]:
                raise UserError(
                    f"{part.file} has no column {lacking[0]!r}, so it cannot be included."
                )
            marks = {n: pl.col(n) for n in has if n.startswith("@") and not n.startswith(WORD)}
            if time:
                marks["@time"] = pl.col(time) if time in has else _NO_TIME
            self._marks.append(marks)

    @cached_property
    def marks(self) -> list[pl.LazyFrame]:
        """One a part: ``@label`` and, where known, ``@time``, ``@window`` and ``@verified``."""
        return [frame.select(**m) for frame, m in zip(self._stored, self._marks, strict=True)]

    @cached_property
    def frames(self) -> list[pl.LazyFrame]:
        """One a part: the features, then the marks. For many features, ``values`` is quicker."""
        made = self._numbers | {name: flag(place) for place, name in enumerate(self._flags)}
        numbers = [made[n].cast(pl.Float32).alias(n) for n in (*self.features, *self.included)]
        return [
            frame.select(*numbers, **marks)
            for frame, marks in zip(self._stored, self._marks, strict=True)
        ]

    def values(self, part: int, rows: Integers, names: Sequence[str]) -> Features:
        """Features of some ascending rows of the part at this position."""
        return self.compact(part, rows, names).astype(np.float32, copy=False)

    def compact(self, part: int, rows: Integers, names: Sequence[str]) -> NDArray[Any]:
        """Like ``values``, but as bytes where all are flags."""
        if not len(rows):
            return np.empty((0, len(names)), np.float32)
        plain = [name for name in names if name in self._numbers]
        bits = words(len(self._flags)) if len(plain) < len(names) else []
        numbers = [self._numbers[name].cast(pl.Float32).alias(name) for name in plain]
        first, span = int(rows[0]), int(rows[-1] - rows[0]) + 1
        table = self._stored[part].slice(first, span).select(*numbers, *bits).collect()
        if len(rows) != span:
            table = table[rows - first]
        if not bits:
            return table.to_numpy()
        values, held = unpack(table, len(self._flags)), self._flags
        if plain:
            values, held = np.hstack([values, table[plain].to_numpy()]), [*held, *plain]
        if held == list(names):
            return values
        places = {name: place for place, name in enumerate(held)}
        return values.take([places[name] for name in names], axis=1)


def _rows(
    dataset: Dataset, parts: Sequence[Part], options: Mapping[str, Any]
) -> tuple[list[pl.LazyFrame], list[Column]]:
    """The stored rows or, where the reader aggregates, its groups, made once and kept."""
    spec = registry.find(ReaderSpec, dataset.reader)
    aggregate = getattr(spec.load(), "aggregate", None)
    settings = resolve(aggregate or (lambda: None), options, f"the reader {spec.name!r}")
    frames = [pl.scan_parquet(dataset.path(part), glob=False) for part in parts]
    if not aggregate:
        return frames, dataset.columns
    code = source_hash(spec)
    for position, part in enumerate(parts):
        folder = home() / "cache" / "groups" / digest(part.id, settings, code)[:32]
        frames[position] = _kept(folder, partial(aggregate, frames[position], **settings))
    any_part = pl.scan_parquet(dataset.path(dataset.parts[0]), glob=False)
    return frames, [
        Column(name=name)
        if dtype.is_numeric()
        else Column(name=name, kind="address", role="identifier")
        for name, dtype in aggregate(any_part.head(1), **settings).collect_schema().items()
        if not name.startswith("@")
    ]


def _kept(folder: Path, make: Callable[[], pl.LazyFrame]) -> pl.LazyFrame:
    """The folder's file. It is named after its checksum, so a damaged one is made again."""
    for path in folder.glob("*.parquet"):
        if path.stem == checksum(path):
            return pl.scan_parquet(path, glob=False)
    groups = make()
    try:
        with replacing(unnamed := folder / uuid.uuid4().hex) as scratch, scratch.open("wb") as file:
            groups.sink_parquet(file, compression="lz4", row_group_size=65_536)
        return pl.scan_parquet(unnamed.replace(folder / f"{checksum(unnamed)}.parquet"), glob=False)
    except (OSError, pl.exceptions.ComputeError):  # The store is read-only, or full.
        return groups.collect().lazy()


def _feature(column: Column, dataset: Dataset) -> dict[str, pl.Expr]:
    cell = pl.col(column.name)
    if column.kind == "number":
        return {column.name: cell}
    features = {}
    for value in dataset.categories[column.name]:
        if column.split is None:
            has = cell == value
        else:
            has = pl.lit(column.split) + cell + pl.lit(column.split) if column.split else cell
            has = has.str.contains(f"{column.split}{value}{column.split}", literal=True)
        features[f"{column.name}={value}"] = has
    return features


def _identifier(name: str, columns: Sequence[Column], dataset: Dataset) -> Column:
    known = {column.name: column for column in columns if column.role == "identifier"}
    for column in known.values():
        if squash(column.name) == squash(name):
            return column
    raise UserError.unknown(f"identifier of {dataset.name} to include:", name, known)


def _numbers(column: Column) -> dict[str, pl.Expr]:
    """An identifier as numbers that Float32 holds exactly, with -1 where it has none."""
    name, cell = column.name, pl.col(column.name)
    if column.kind == "number":
        return {name: pl.when(cell.cast(pl.Float32).is_finite()).then(cell).otherwise(-1)}
    if column.kind == "time":
        return {name: (cell.dt.epoch("s") % 86_400).fill_null(-1)}
    cell = cell.str.strip_chars().str.to_lowercase()
    code = cell.map_batches(_codes, pl.Int64, is_elementwise=True)
    if column.kind == "text":
        return {name: code}
    octets = cell.str.extract_groups(r"^(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})$").struct
    others = [-1, -1, -1, code]  # IPv6 and MAC addresses still differ from each other.
    return {f"{name}.{i + 1}": octets[i].cast(pl.Int64).fill_null(others[i]) for i in range(4)}


def _codes(text: pl.Series) -> pl.Series:
    codes = {value: zlib.crc32(value.encode()) >> 8 for value in text.unique().drop_nulls()}
    return text.replace_strict(codes, default=-1, return_dtype=pl.Int64)
