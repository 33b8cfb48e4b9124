"""Brings a user's own files into the store."""

from collections.abc import Iterable, Sequence
from dataclasses import replace as changed
from os import PathLike
from pathlib import Path
from typing import Any

from cybercl.data import store
from cybercl.data.building import build
from cybercl.data.cards import Card, cards
from cybercl.data.sources import Source, sources
from cybercl.errors import UserError

File = str | PathLike[str]


def import_data(
    name: str,
    files: File | Iterable[File],
    *,
    reader: str | None = None,
    label: str | None = None,
    benign: str | int | Sequence[str | int] = (),
    replace: bool = False,
    **settings: Any,
) -> store.Dataset:
    """Stores labelled tables as the dataset ``name``, as ``cybercl data import`` does.

    ``settings`` are the reader's, and ``encoding``, ``decimal`` and ``dates``.
    """
    found = sources(map(Path, [files] if isinstance(files, str | PathLike) else files))
    if not found:
        raise UserError("Name at least one file to import.")
    values = [str(value) for value in ([benign] if isinstance(benign, str | int) else benign)]
    options = settings | ({"label": label} if label else {})
    options |= {"benign": sorted({value.casefold() for value in values})} if values else {}
    with store.staging(name) as folder:
        if store.shipped(name):
            raise UserError(f"{name!r} is a dataset that comes with cybercl. Choose another name.")
        if name in store.present() and not replace:
            raise UserError(f"There is already a dataset {name!r}. Add --replace, or rename this.")
        if card := cards().get(name):
            dataset = build(name, _listed(found, card), folder, card.reader, card.options, card)
        else:
            dataset = build(name, found, folder, reader, options)
        store.commit(dataset, folder)
    return dataset


def _listed(found: Sequence[Source], card: Card) -> list[Source]:
    """A published name stands for its card's files only, so that results under it compare."""
    names = {sha: file.name for file in card.files for sha in (file.sha256, *file.editions)}
    listed = {}
    for source in found:
        if not (name := names.get(source.sha256())):
            raise UserError(
                f"{source} is not one of the files of the published dataset {card.name!r}: its "
                "checksum differs. Import it under another name."
            )
        listed[name] = changed(source, name=name)
    return [listed[name] for name in sorted(listed)]
