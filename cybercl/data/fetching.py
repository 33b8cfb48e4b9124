"""Brings a card's files into the store, from their publisher or from a folder."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from cybercl.data import datasets
from cybercl.data.cards import Card, CardFile, cards
from cybercl.data.files import File, plain_name
from cybercl.data.intake import build
from cybercl.errors import UserError
from cybercl.progress import note, progress


def fetch_data(
    name: str, *, files: Sequence[str] = (), folder: str | PathLike[str] | None = None
) -> datasets.Dataset:
    """Adds the named files of a card, or all of them, to those present.

    They are downloaded, or else found anywhere under ``folder``, plain or compressed. With a folder
    and no names, the card's files that are there are taken.
    """
    card = cards().get(name)
    if card is None:
        raise UserError.unknown("dataset to fetch:", name, cards())
    if datasets.shipped(name):
        return datasets.open_dataset(name)
    listed = {file.name: file for file in card.files}
    if unknown := {*files} - listed.keys():
        raise UserError.unknown(f"file of {name}:", min(unknown), listed)
    with datasets.staging(name) as staged:
        kept = _sound_parts(card)
        lacking = [listed[file] for file in sorted({*(files or listed)} - kept.keys())]
        found = _get(card, lacking, folder, every=bool(files), some=not kept)
        if not found:
            return datasets.open_dataset(name)
        companions = tuple(_get(card, card.companions, folder, every=True, some=False))
        found = [replace(file, companions=companions) for file in found]
        new = build(name, found, staged, card.reader, card.options, card)
        parts = kept | {part.file: part for part in new.parts}
        before = datasets.open_dataset(name) if kept else new
        columns = {column.name: column for column in before.columns + new.columns}
        merged = {
            "parts": [parts[file] for file in sorted(parts)],
            "columns": list(columns.values()),
            "left_out": before.left_out | new.left_out,
        }
        datasets.commit(new.model_copy(update=merged), staged)
        if folder is None:
            for downloaded in (*found, *companions):
                downloaded.path.unlink()
    return datasets.open_dataset(name)


def _get(
    card: Card,
    wanted: Sequence[CardFile],
    folder: str | PathLike[str] | None,
    *,
    every: bool,
    some: bool,
) -> list[File]:
    if folder is not None:
        return _find(wanted, Path(folder), every=every, some=some)
    from cybercl.data.downloading import download

    return [download(file, card) for file in wanted]


def _sound_parts(card: Card) -> dict[str, datasets.Part]:
    if card.name not in datasets.present():
        return {}
    dataset = datasets.open_dataset(card.name)
    listed, sound = {(file.name, file.sha256) for file in card.files}, {}
    for part in dataset.parts:
        if (part.file, part.sha256) not in listed:
            raise UserError(
                f"The dataset {card.name!r} here holds {part.file}, which is not a file of the "
                "published one. Move its folder in CYBERCL_HOME/datasets to another name."
            )
        with suppress(UserError):
            dataset.path(part)
            sound[part.file] = part
    return sound


def _find(wanted: Sequence[CardFile], folder: Path, *, every: bool, some: bool) -> list[File]:
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}.")
    by_name: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            by_name.setdefault(_as_saved(path.name), []).append(path)
    found, absent = [], []
    for file in wanted:
        copies = [File(file.name, path) for path in by_name.get(_as_saved(file.name), [])]
        if sound := next((copy for copy in copies if _matches(copy, file)), None):
            found.append(sound)
        elif copies:
            raise UserError(
                f"{copies[0]} is not the published file: its SHA-256 should be {file.sha256}. "
                "Copy it again, or import it under a name of your own."
            )
        else:
            absent.append(file.name)
    if absent and (every or (some and not found)):
        raise UserError(f"Found neither plain nor compressed under {folder}: {', '.join(absent)}.")
    if absent:
        note(f"Not under {folder}, so left out: {', '.join(absent)}.")
    return found


def _as_saved(name: str) -> str:
    """Browsers and download tools write a space in a name in different ways."""
    return re.sub("%20| ", "_", plain_name(name).lower())


def _matches(copy: File, file: CardFile) -> bool:
    with progress(f"Checking {file.name}"):
        return file.has(copy.sha256())
