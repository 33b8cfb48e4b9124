"""Features that are 0 or 1, stored as the bits of 64-bit words."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cybercl.data.batch import Batch

WORD = "@bits "


def words(count: int) -> list[str]:
    """The stored columns that hold so many flags."""
    return [f"{WORD}{word}" for word in range(-(-count // 64))]


def pack(batch: Batch, names: Sequence[str]) -> None:
    values = batch.rows[list(names)].to_numpy()
    bits = np.zeros((len(values), 64 * len(words(len(names)))), bool)
    bits[:, : len(names)] = values == 1
    for position in np.flatnonzero((bits[:, : len(names)] != values).any(0)).tolist():
        name = names[position]
        batch.refuse(~batch.rows[name].is_in([0.0, 1.0]), name, "is neither 0 nor 1.")
    packed = np.packbits(bits, axis=1, bitorder="little").view("<u8")
    stored = pl.DataFrame(packed, words(len(names)), orient="row")
    batch.rows = batch.rows.drop(names).hstack(stored)


def unpack(stored: pl.DataFrame, count: int) -> NDArray[np.uint8]:
    packed = np.ascontiguousarray(stored[words(count)].to_numpy(), "<u8").view(np.uint8)
    return np.unpackbits(packed, axis=1, count=count, bitorder="little")


def flag(position: int) -> pl.Expr:
    word, bit = divmod(position, 64)
    return (pl.col(f"{WORD}{word}") & pl.lit(1 << bit, pl.UInt64)) != 0
