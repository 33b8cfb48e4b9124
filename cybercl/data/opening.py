"""Finds the reader that knows a file, and has it opened."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import polars as pl

from cybercl import registry
from cybercl.data.delimited import Delimited
from cybercl.data.files import File
from cybercl.data.header import headless, is_data
from cybercl.data.open_file import Frames, OpenFile, parquet
from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.specs import ReaderSpec

CAPTURES = tuple(map(bytes.fromhex, ["d4c3b2a1", "a1b2c3d4", "4d3cb2a1", "a1b23c4d", "0a0d0d0a"]))
"""How pcap files start, in either byte order and precision, and how pcapng files do."""
JSON_RECORDS = re.compile(r'([^,;|\t\n]*\n){0,2}\s*(\[\s*)?\{\s*"[^"]')
"""A note may stand above the JSON. Under a header, it is a table's first cell."""


def choose_reader(
    name: str | None, files: Sequence[File], columns: Sequence[str] | None
) -> ReaderSpec:
    """The reader named, or else the one that knows the files best."""
    if name:
        return registry.find(ReaderSpec, name)
    readers, chosen = _readers(), dict[str, File]()
    first: list[str] = []
    for file in files:
        claims = _ask(readers, "recognises", file)
        if not any(claims.values()):
            names = _table(file, columns).names
            if chosen and is_data(names) and names != first:
                raise headless(names, str(file))
            claims, first = _ask(readers, "claims", names), first or names
        if not any(claims.values()):
            raise UserError(f"No reader knows the header of {file}. Name one: --reader")
        chosen.setdefault(max(claims, key=claims.__getitem__), file)
    if len(chosen) > 1:
        kinds = " but ".join(f"{file} as {name}" for name, file in chosen.items())
        raise UserError(f"The files differ in kind: the header marks {kinds}. Import them apart.")
    return registry.find(ReaderSpec, next(iter(chosen)))


def recognised(file: File) -> bool:
    return any(_ask(_readers(), "recognises", file).values())


def alerts_in(file: File) -> pl.DataFrame:
    readers = {name: each for name, each in _readers().items() if hasattr(each, "alerts")}
    claims = _ask(readers, "recognises", file)
    if not any(claims.values()):
        raise UserError(f"{file} is not a log of alerts. They are read from: {', '.join(readers)}.")
    alerts: pl.DataFrame = readers[max(claims, key=claims.__getitem__)].alerts(file)
    return alerts


def open_rows(reader: Any, file: File, columns: Sequence[str] | None) -> OpenFile:
    own = reader.open(file) if hasattr(reader, "open") and not columns else None
    if own is None:
        return _table(file, columns)
    return own if isinstance(own, OpenFile) else Frames(file, partial(_frames, reader, file))


def _frames(reader: Any, file: File) -> Iterable[pl.DataFrame]:
    frames = reader.open(file)
    return [frames] if isinstance(frames, pl.DataFrame) else frames


def _table(file: File, columns: Sequence[str] | None) -> OpenFile:
    if (start := file.start(4)) == b"PAR1":
        return parquet(file)
    if start in CAPTURES:
        raise UserError(
            f"{file} is a packet capture. Turn it into flows first, as with `zeek -r FILE`, and "
            "import those."
        )
    if not columns and JSON_RECORDS.match(file.head()):
        raise UserError(
            f"{file} holds JSON, which is read only as one object a line, with nothing else. "
            "For an array: jq -c '.[]' FILE"
        )
    return Delimited(file, names=columns)


def _readers() -> dict[str, Any]:
    readers = {}
    for spec in registry.specs(ReaderSpec):
        try:
            readers[spec.name] = spec.load()
        except UserError as error:
            note(str(error))
    return readers


def _ask(readers: dict[str, Any], question: str, about: object) -> dict[str, int]:
    able = {name: reader for name, reader in readers.items() if hasattr(reader, question)}
    return {name: int(getattr(reader, question)(about)) for name, reader in able.items()}
