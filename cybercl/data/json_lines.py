"""One JSON object a line, in batches. Nested keys are joined by dots, as in ``flow.age``."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from cybercl.data.batch import LINE, Batch
from cybercl.data.files import File
from cybercl.data.header import column_names
from cybercl.data.lines import SAMPLE, Block, Lines
from cybercl.data.open_file import OpenFile, Types, Work
from cybercl.errors import UserError

Keys = tuple[str, ...]
"""The way from a line's object down to a value."""


class JsonLines(OpenFile):
    """The columns are the keys of the first megabyte, and the ``fields`` that a line may omit.

    With ``only=(key, values)``, lines whose key has another value are dropped and counted.
    """

    def __init__(
        self,
        file: File,
        fields: Sequence[Keys] = (),
        only: tuple[str, Sequence[str]] | None = None,
    ) -> None:
        self.file, self.only, self.text = file, only, Lines(file)
        first: list[dict[Keys, str]] = []
        for block in self.text.blocks(size=SAMPLE):
            first = [row for _, row in self._objects(block) if self._wanted(row)]
            if first:
                break
        seen = [keys for row in first for keys in row]
        found = {".".join(keys): keys for keys in (*fields, *seen)}
        objects = {keys[:-1] for keys in found.values()}
        found = {name: keys for name, keys in found.items() if keys not in objects}
        self.names = column_names(list(found), str(file))
        self.keys = list(found.values())
        self.head = self._table(first, dict(zip(self.names, self.keys, strict=True)))

    def sample(self) -> pl.DataFrame:
        return self.head.rename(dict(zip(self.head.columns, self.names, strict=True)))

    def batches(self, types: Types) -> Iterator[tuple[Work, float]]:
        for block in self.text.blocks():
            yield partial(self._parse, block, types), block.share
        self.sha256 = self.text.sha256

    def _parse(self, block: Block, types: Types) -> Batch:
        asked = {n: keys for n, keys in zip(self.names, self.keys, strict=True) if n in types}
        if self.only:
            asked["@only"] = (self.only[0],)
        rows = self._quickly(block, asked, types)
        if rows is None:
            lines = dict(self._objects(block))
            rows = self._table(list(lines.values()), asked)
            rows.insert_column(0, pl.Series(LINE, list(lines), pl.Int64))
        batch = Batch(rows, f"{self.file}, line")
        if self.only:
            key, values = self.only
            other = ~pl.col("@only").is_in(values).fill_null(False)
            batch.drop(other, f"its {key} is not {' or '.join(values)}")
            batch.rows = batch.rows.drop("@only")
        return batch

    def _quickly(
        self, block: Block, asked: Mapping[str, Keys], types: Types
    ) -> pl.DataFrame | None:
        """The rows, if each line is one, and each value has the type asked for."""
        schema = _schema({keys: types.get(name, pl.String) for name, keys in asked.items()})
        try:
            rows = pl.read_ndjson(block.text, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        if len(rows) != block.lines:
            return None
        columns = []
        for name, (outer, *inner) in asked.items():
            column = rows[outer]
            for key in inner:
                column = column.struct.field(key)
            columns.append(column.alias(name))
        return pl.DataFrame(columns).with_row_index(LINE, block.line)

    def _objects(self, block: Block) -> Iterator[tuple[int, dict[Keys, str]]]:
        lines = self.text.decode(block.text, block.line).split("\n")
        for number, line in enumerate(lines, block.line):
            if not line.strip():
                continue
            try:
                yield number, dict(_flat(json.loads(line, parse_float=str, parse_int=str), ()))
            except (ValueError, AttributeError, RecursionError):
                raise UserError(
                    f"{self.file}, line {number}: {line[:60]!r} is not a JSON object. Each line "
                    "must hold a whole one. Is the file cut short?"
                ) from None

    def _wanted(self, row: Mapping[Keys, str]) -> bool:
        return not self.only or row.get((self.only[0],)) in self.only[1]

    @staticmethod
    def _table(rows: Sequence[Mapping[Keys, str]], asked: Mapping[str, Keys]) -> pl.DataFrame:
        columns = {name: [row.get(keys) for row in rows] for name, keys in asked.items()}
        return pl.DataFrame(columns, dict.fromkeys(asked, pl.String))


def _flat(record: dict[str, Any], above: Keys) -> Iterator[tuple[Keys, str]]:
    """Each value as text. Lists and nulls are left out."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, (*above, key))
        elif isinstance(value, bool):
            yield (*above, key), str(value).lower()
        elif value is not None and not isinstance(value, list):
            yield (*above, key), str(value)


def _schema(types: Mapping[Keys, Any]) -> dict[str, Any]:
    schema = {keys[0]: dtype for keys, dtype in types.items() if len(keys) == 1}
    for outer in dict.fromkeys(keys[0] for keys in types if len(keys) > 1):
        inner = {keys[1:]: dtype for keys, dtype in types.items() if keys[0] == outer and keys[1:]}
        schema[outer] = pl.Struct(_schema(inner))
    return schema
