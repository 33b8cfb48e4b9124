"""A dataset as a generator sees it: numbered rows whose features are read only on demand."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cybercl.contracts import BENIGN, Features, Flags, Floats, Integers
from cybercl.data.datasets import Dataset, Part
from cybercl.data.feature_view import FeatureView
from cybercl.errors import UserError
from cybercl.scenarios.hashing import Hashes, ascending, at_most, vector_hashes
from cybercl.scenarios.recipe import Recipe
from cybercl.scenarios.scaling import Zoom, min_max, rounded_logs, zoom_for
from cybercl.scenarios.split import Sides

CHUNK_VALUES = 20_000_000
"""How many values are decoded at a time, which bounds memory on large files."""
ZOOM_ROWS = 10_000
"""A feature's scale is judged on so many rows at the start of each file."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of the source: their numbers, raw features, vector hashes and sides."""

    rows: Integers
    x: Features
    vector: Hashes
    test: Flags

    def __getitem__(self, chosen: Flags | Integers) -> "Sample":
        return Sample(self.rows[chosen], self.x[chosen], self.vector[chosen], self.test[chosen])


class Source:
    """The rows of a recipe's files, numbered from 0 in the order of the files."""

    def __init__(
        self, dataset: Dataset, parts: Sequence[Part], recipe: Recipe, zoom: Zoom | None = None
    ) -> None:
        """``zoom`` is a lock's. Without one it is found from the data."""
        self._dataset, self._recipe, self._given_zoom = dataset, recipe, zoom
        self._view = FeatureView(dataset, parts, recipe.include, recipe.reader)
        self._sizes = [self._collect(each.select(pl.len())).item() for each in self._view.marks]
        self.name = dataset.name
        self.files = [part.file for part in parts]
        offered = [*self._view.features, *self._view.included]
        for name in recipe.drop:
            if not any(name in (each, each.partition("=")[0]) for each in offered):
                raise UserError.unknown("feature in 'drop':", name, offered)
        self.features = [
            name for name in offered if not {name, name.partition("=")[0]} & set(recipe.drop)
        ]
        if not self.features:
            raise UserError("'drop' leaves no feature. Take a name out of it.")

    def __len__(self) -> int:
        return sum(self._sizes)

    @cached_property
    def labels(self) -> list[str]:
        """The labels that occur: ``BENIGN`` first, then the attacks in alphabetical order."""
        found = [self._collect(each.select(pl.col("@label").unique())) for each in self._view.marks]
        return [BENIGN, *sorted(set(pl.concat(found)["@label"]) - {BENIGN})]

    @cached_property
    def label(self) -> NDArray[np.int32]:
        """Each row's label, as a position in ``labels``."""
        return self._column(pl.col("@label").cast(pl.Enum(self.labels)).to_physical(), np.int32)

    @cached_property
    def file(self) -> NDArray[np.int32]:
        """Each row's file, as a position in ``files``."""
        return np.repeat(np.arange(len(self.files), dtype=np.int32), self._sizes)

    @cached_property
    def time(self) -> NDArray[np.datetime64]:
        """Each row's time. It is a UserError if any row has none."""
        times = self.column("@time")
        if times is None or np.isnat(times).any():
            raise UserError(
                f"This recipe needs the time of every row, and {self.name} has rows with none. "
                "List only files with times under 'files', or import with a time column."
            )
        return times

    def column(self, name: str) -> NDArray[Any] | None:
        """A column that is no feature, if every file has it."""
        if all(name in frame.collect_schema() for frame in self._view.marks):
            return self._column(pl.col(name))
        return None

    def rows_of(self, label: str, limit: int | None = None) -> Integers:
        """The rows of one label, or an even sample of them."""
        if label not in self.labels:
            raise UserError.unknown(f"label in {self.name}:", label, self.labels)
        rows = np.flatnonzero(self.label == self.labels.index(label))
        return rows if limit is None else at_most(rows, limit)

    def values(self, rows: Integers, names: Sequence[str]) -> Features:
        """Raw values of ascending rows."""
        values, filled = np.empty((len(rows), len(names)), np.float32), 0
        for block in self.blocks(rows, names):
            values[filled : filled + len(block)] = block
            filled += len(block)
        return values

    def read(self, rows: Integers) -> Sample:
        """Rows with their sides, in ascending order."""
        rows = ascending(rows)
        default = self._view.features
        names = [*default, *self._view.included]
        x = self.values(rows, names)
        logs = rounded_logs(x, names, self.zoom)
        kept = [index for index, name in enumerate(default) if name in self.features]
        test = self._sides.of(logs[:, : len(default)], kept)
        if self.features != names:
            columns = [names.index(name) for name in self.features]
            x, logs = x[:, columns], logs[:, columns]
        return Sample(rows, x, vector_hashes(logs), test)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Each feature's least and greatest value over all rows."""
        blocks = self.blocks(np.arange(len(self)), self.features)
        ends = np.array([(block.min(0), block.max(0)) for block in blocks], np.float64)
        return ends[:, 0].min(0), ends[:, 1].max(0)

    @property
    def binary(self) -> bool:
        """Whether every value of every feature is 0 or 1."""
        blocks = self.blocks(np.arange(len(self)), self.features)
        return all(((block == 0) | (block == 1)).all() for block in blocks)

    def scaled(self, x: Features) -> Floats:
        return min_max(x, *self.bounds)

    @cached_property
    def zoom(self) -> Zoom:
        """How the features that signed logs would round to nothing are enlarged first."""
        if self._given_zoom is not None:
            return self._given_zoom
        whole = self._whole
        starts = np.cumsum([0, *whole._sizes])
        heads = [np.arange(a, min(a + ZOOM_ROWS, b)) for a, b in pairwise(starts)]
        return zoom_for(whole.blocks(np.concatenate(heads), whole.features), whole.features)

    @cached_property
    def _whole(self) -> "Source":
        """The dataset with all its files and default features, on which sides are judged."""
        plain = Recipe(generator=self._recipe.generator, reader=self._recipe.reader)
        return Source(self._dataset, self._dataset.parts, plain)

    @cached_property
    def _sides(self) -> Sides:
        whole = self._whole

        def logs(rows: Integers) -> Iterator[Features]:
            for block in whole.blocks(rows, whole.features):
                yield rounded_logs(block, whole.features, self.zoom)

        by_label = (logs(whole.rows_of(label)) for label in whole.labels)
        return Sides(by_label, lambda: logs(np.arange(len(whole))))

    def blocks(self, rows: Integers, names: Sequence[str]) -> Iterator[Features]:
        """Raw values of ascending rows, a few at a time."""
        return (block.astype(np.float32, copy=False) for block in self.compact_blocks(rows, names))

    def compact_blocks(self, rows: Integers, names: Sequence[str]) -> Iterator[NDArray[Any]]:
        """Like ``blocks``, but as bytes where all features are flags."""
        chunk, offset = CHUNK_VALUES // len(names), 0
        for part, size in enumerate(self._sizes):
            for start in range(0, size, chunk):
                ends = offset + start, offset + min(start + chunk, size)
                wanted = rows[slice(*np.searchsorted(rows, ends))] - offset
                if len(wanted):
                    with self._reading():
                        block = self._view.compact(part, wanted, names)
                    yield block
            offset += size

    def _collect(self, frame: pl.LazyFrame) -> pl.DataFrame:
        with self._reading():
            return frame.collect()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise UserError(
                f"The stored rows of {self._dataset.name} are damaged ({error}). "
                "Import them again with --replace, or fetch them again."
            ) from error

    def _column(self, expression: pl.Expr, dtype: Any = None) -> NDArray[Any]:
        parts = [self._collect(each.select(expression)).to_series() for each in self._view.marks]
        return np.concatenate([part.to_numpy() for part in parts], dtype=dtype, casting="unsafe")
