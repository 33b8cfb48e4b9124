"""Brings a user's own files into the store."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace as changed
from os import PathLike
from pathlib import Path
from typing import Any

from cybercl.data import datasets
from cybercl.data.cards import Card, cards
from cybercl.data.files import File, files_in
from cybercl.data.intake import build
from cybercl.data.opening import recognised
from cybercl.errors import UserError
from cybercl.progress import note

Place = str | PathLike[str]


def import_data(
    name: str,
    files: Place | Iterable[Place],
    *,
    reader: str | None = None,
    label: str | None = None,
    benign: str | int | Sequence[str | int] = (),
    label_from: str | None = None,
    rules: Place | None = None,
    alerts: Place | Iterable[Place] = (),
    rename: Mapping[str, str] | None = None,
    columns: str | Sequence[str] = (),
    replace: bool = False,
    **settings: Any,
) -> datasets.Dataset:
    """Stores files as the dataset ``name``, as ``cybercl data import`` does.

    ``settings`` are the reader's, and ``encoding``, ``decimal`` and ``dates``.
    """
    found = files_in(_paths(files), whole=recognised)
    if not found:
        raise UserError("Name at least one file to import.")
    if label and label_from:
        raise UserError("Give either --label or --label-from.")
    values = [benign] if isinstance(benign, str | int) else benign
    given = {
        "label": label,
        "benign": sorted({str(value).casefold() for value in values}),
        "label_from": label_from,
        "rules": rules and str(rules),
        "alerts": [str(path) for path in _paths(alerts)],
        "rename": dict(rename or {}),
        "columns": columns.split(",") if columns and isinstance(columns, str) else list(columns),
    }
    options = settings | {key: value for key, value in given.items() if value}
    with datasets.staging(name) as folder:
        if datasets.shipped(name):
            raise UserError(f"{name!r} is a dataset that comes with cybercl. Choose another name.")
        if name in datasets.present() and not replace:
            raise UserError(f"There is already a dataset {name!r}. Add --replace, or rename this.")
        if card := cards().get(name):
            if unused := [key for key, value in options.items() if value != card.options.get(key)]:
                note(f"{name} is read as its card says. Not applied: {', '.join(unused)}.")
            dataset = build(name, _listed(found, card), folder, card.reader, card.options, card)
        else:
            dataset = build(name, found, folder, reader, options)
        datasets.commit(dataset, folder)
    return dataset


def _paths(given: Place | Iterable[Place]) -> list[Path]:
    return [Path(each) for each in ([given] if isinstance(given, str | PathLike) else given)]


def _listed(found: Sequence[File], card: Card) -> list[File]:
    """A published name stands for its card's files only, so that results under it compare."""
    published = [*card.files, *card.companions]
    names = {sha: each.name for each in published for sha in (each.sha256, *each.editions)}
    listed = {}
    for file in found:
        if not (name := names.get(file.sha256())):
            raise UserError(
                f"{file} is not one of the files of the published dataset {card.name!r}: its "
                "checksum differs. Import it under another name."
            )
        listed[name] = changed(file, name=name)
    if lacking := [each.name for each in card.companions if each.name not in listed]:
        raise UserError(f"The files of {card.name} are read with {lacking[0]}. Name it too.")
    companions = tuple(listed.pop(each.name) for each in card.companions)
    if not listed:
        raise UserError("Name at least one file with rows.")
    return [changed(listed[name], companions=companions) for name in sorted(listed)]
