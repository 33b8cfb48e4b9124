"""What a generator returns: pools of rows, and how many each task takes from each."""

import base64
import zlib
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import (
    Field,
    NonNegativeInt,
    PlainSerializer,
    PlainValidator,
    PositiveFloat,
    model_validator,
)

from cybercl.contracts import Integers
from cybercl.scenarios.hashing import ascending
from cybercl.storage import Model

MAX_ROWS = 50_000_000
"""The most rows in a pool, and in all the tasks of a scenario."""


def _pack(rows: Integers) -> str:
    gaps = np.diff(rows, prepend=0).astype("<u4")
    return base64.b64encode(zlib.compress(gaps.view(np.uint8).reshape(-1, 4).T.tobytes())).decode()


def _unpack(value: object) -> Integers:
    if not isinstance(value, str):
        return np.sort(np.asarray(value, np.int64))
    try:
        planes = zlib.decompressobj().decompress(base64.b64decode(value), 4 * MAX_ROWS)
    except zlib.error as error:
        raise ValueError("the row numbers are damaged") from error
    gaps = np.frombuffer(planes, np.uint8).reshape(4, -1).T.copy().view("<u4")
    return np.cumsum(gaps, dtype=np.int64)


RowNumbers = Annotated[Integers, PlainValidator(_unpack), PlainSerializer(_pack)]
Takes = dict[str, NonNegativeInt | Literal["all"]]
Side = Literal["train", "test"]
SIDES: tuple[Side, Side] = ("train", "test")


class Pool(Model):
    """Row numbers of the source, on each side."""

    train: RowNumbers
    test: RowNumbers


class TaskPlan(Model):
    """How many rows a task takes from each pool, by the pool's name."""

    name: str
    train: Takes
    test: Takes
    days: PositiveFloat | None = None
    """How long a period lasts, if it holds all of that time's benign traffic."""


class Plan(Model):
    tasks: list[TaskPlan] = Field(min_length=1, max_length=1000)
    split: Literal["fixed", "per-seed", "time"] = "fixed"
    """``fixed`` keeps the dataset's sides. ``per-seed`` halves each pool's distinct vectors anew
    for every seed. ``time`` keeps the generator's sides, on which vectors may recur."""
    notes: list[str] = []
    """What a user should know about how the plan came out."""
    pools: dict[str, Pool]

    def all_rows(self) -> Integers:
        """The rows of every pool, ascending and each once."""
        sides = [getattr(pool, side) for pool in self.pools.values() for side in SIDES]
        return ascending(np.concatenate(sides))

    @property
    def redraws(self) -> bool:
        """Whether seeds differ in which rows are tested, and not only in their order."""
        counts = [count for task in self.tasks for count in task.test.values()]
        return self.split == "per-seed" or any(count != "all" for count in counts)

    @model_validator(mode="after")
    def _takes_can_be_met(self) -> Self:
        total = 0
        for number, task in enumerate(self.tasks, 1):
            for side in SIDES:
                for name, count in getattr(task, side).items():
                    if name not in self.pools:
                        raise ValueError(f"task {number} takes from the unknown pool {name!r}")
                    size = len(getattr(self.pools[name], side))
                    if count not in (0, "all") and not size and self.split != "per-seed":
                        raise ValueError(f"task {number} needs {side} rows, and {name!r} has none")
                    total += size if count == "all" else count
        if total > MAX_ROWS:
            raise ValueError(f"the tasks hold {total:,} rows, and the limit is {MAX_ROWS:,}")
        return self


@dataclass(frozen=True)
class ClusterCurves:
    """How well one label's rows cluster at each k, and the clusters that the recipe gets."""

    label: str
    ks: list[int]
    scores: dict[str, list[float]]
    best: dict[str, int]
    """The k that each score prefers."""
    chosen: int
    """The k that the scores choose together."""
    used: int
    """The recipe's k, or else the chosen one."""
    sizes: dict[int, tuple[int, int]]
    """Rows and distinct vectors of each cluster that is left after merging, by its number."""
