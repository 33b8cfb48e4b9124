"""What a reader is."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Protocol

import polars as pl

from cybercl.data.datasets import Column


def squash(name: str) -> str:
    """A name without its letter case, spaces, hyphens and underscores, for comparing."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


class Reader(Protocol):
    """A file format. The keyword parameters of ``__init__`` are its settings.

    It may also have any of:

    - ``recognises(file: File) -> int``, static: how well a file fits, by its name or first bytes.
      It is asked before any file is parsed, and a file that it knows needs no ``claims``.
    - ``open(file: File) -> Iterable[pl.DataFrame] | Delimited | JsonLines | None``, to read a file
      itself. It may be called more than once. None leaves a table with a header to cybercl.
    - ``clean(batch: Batch) -> None``, to mend rows. They have the stored names and types, with the
      label as ``@label``.
    - ``review(parts: list[pl.LazyFrame], features: list[Column]) -> dict[str, str]``, to say, once
      all rows are read, which features must not be features, and why.
    - ``identifies(name: str) -> bool``, static: whether a feature tells hosts apart, so that a
      drafted recipe should drop it.
    - ``alerts(file: File) -> pl.DataFrame``, static, for ``--alerts``: one row an alert, with
      ``label``, ``rank`` (the lowest is the gravest), ``start``, ``end``, ``flow id``,
      ``protocol``, and the ``source`` and ``destination`` ``address`` and ``port``.
    - ``aggregate(flows: pl.LazyFrame, *, ...) -> pl.LazyFrame``, to turn one file's rows into those
      that scenarios see. Its settings come from a recipe's ``[reader]`` table. Of its columns,
      those named ``@...`` pass through, numbers are features and text is an address.
    """

    @staticmethod
    def claims(header: Sequence[str]) -> int:
        """How well the header fits, 0 for not at all. The highest claim reads the file."""

    def columns(self, sample: pl.DataFrame) -> Mapping[str, Column]:
        """The columns to keep, by their names in the files' first rows, which come as text."""
