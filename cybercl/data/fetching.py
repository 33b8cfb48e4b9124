"""Brings a card's files into the store, from their publisher or from a folder."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from cybercl.data import store
from cybercl.data.cards import Card, CardFile, cards
from cybercl.data.files import File
from cybercl.data.intake import build
from cybercl.errors import RunError, UserError
from cybercl.progress import note, progress
from cybercl.storage import NewerFormatError, home, replacing


def fetch_data(
    name: str, *, files: Sequence[str] = (), folder: str | PathLike[str] | None = None
) -> store.Dataset:
    """Adds the named files of a card, or all of them, to those present.

    They are downloaded, or else found anywhere under ``folder``, plain or gzipped. With a folder
    and no names, the card's files that are there are taken.
    """
    card = cards().get(name)
    if card is None:
        raise UserError.unknown("dataset to fetch:", name, cards())
    if store.shipped(name):
        return store.open_dataset(name)
    listed = {file.name: file for file in card.files}
    if unknown := {*files} - listed.keys():
        raise UserError.unknown(f"file of {name}:", min(unknown), listed)
    with store.staging(name) as staged:
        kept = _sound_parts(card)
        lacking = [listed[file] for file in sorted({*(files or listed)} - kept.keys())]
        if folder is None:
            found = [_download(file, card) for file in lacking]
        else:
            found = _find(lacking, Path(folder), every=bool(files), some=not kept)
        if not found:
            return store.open_dataset(name)
        if folder is None:
            companions = [_download(file, card) for file in card.companions]
        else:
            companions = _find(card.companions, Path(folder), every=True, some=False)
        found = [replace(file, companions=tuple(companions)) for file in found]
        new = build(name, found, staged, card.reader, card.options, card)
        parts = kept | {part.file: part for part in new.parts}
        before = store.open_dataset(name) if kept else new
        columns = {column.name: column for column in before.columns + new.columns}
        merged = {
            "parts": [parts[file] for file in sorted(parts)],
            "columns": list(columns.values()),
            "left_out": before.left_out | new.left_out,
        }
        store.commit(new.model_copy(update=merged), staged)
        for source in [*found, *companions] if folder is None else []:
            source.path.unlink()
    return store.open_dataset(name)


def _sound_parts(card: Card) -> dict[str, store.Part]:
    try:
        dataset = store.open_dataset(card.name)
    except NewerFormatError:
        raise
    except UserError:
        return {}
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
        raise UserError(f"Found neither plain nor as .gz under {folder}: {', '.join(absent)}.")
    if absent:
        note(f"Not under {folder}, so left out: {', '.join(absent)}.")
    return found


def _as_saved(name: str) -> str:
    """Browsers and download tools write a space in a name in different ways."""
    return re.sub("%20| ", "_", name.lower().removesuffix(".gz"))


def _matches(source: File, file: CardFile) -> bool:
    with progress(f"Checking {file.name}"):
        return source.sha256() in (file.sha256, *file.editions)


def _download(file: CardFile, card: Card) -> File:
    """The checked file. It outlives a later failure, so that a second try need not repeat it."""
    import pooch

    if not file.url:
        raise UserError(f"{card.name} cannot be downloaded. With its files: {card.how_to_get}")
    source = File(file.name, home() / "cache" / "downloads" / card.name / file.sha256)
    with suppress(UserError, FileNotFoundError):
        if _matches(source, file):
            return source
    with replacing(source.path) as scratch, progress(file.name, file.bytes) as advance:
        try:
            download = pooch.HTTPDownloader(progressbar=_Bar(advance), chunk_size=1 << 18)
            download(file.url, str(scratch), None)
            sound = _matches(File(file.name, scratch), file)
        except (OSError, UserError) as error:
            raise RunError(
                f"Could not download {file.url} ({error}). The store is as it was. Try again, or "
                "copy the file here by other means and use --from FOLDER."
            ) from error
        if not sound:
            raise RunError(
                f"{file.url} gave a cut or changed file: its SHA-256 should be {file.sha256}. "
                "The store is as it was. Try again."
            )
    return source


class _Bar:
    """The progress bar that pooch expects. It resets and refills its bar at the end."""

    total = 0

    def __init__(self, advance: Callable[[float], None]) -> None:
        self.update = advance

    def reset(self) -> None:
        self.update = lambda _: None

    def close(self) -> None:
        pass
