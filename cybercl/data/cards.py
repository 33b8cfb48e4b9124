"""A card says what a published dataset is, where its files are and on what terms."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import StringConstraints

from cybercl import registry
from cybercl.storage import Model

Checksum = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


class CardFile(Model):
    name: str
    bytes: int
    sha256: Checksum
    """Of the uncompressed file."""
    editions: list[Checksum] = []
    """Checksums of other files that give the same rows to a scenario."""
    url: str = ""
    labels: dict[str, int] = {}
    values: int = 0
    """The sum of its features' bit patterns, which stands in for a checksum in format 1."""
    note: str = ""

    def has(self, sha256: str) -> bool:
        return sha256 in (self.sha256, *self.editions)


class Card(Model):
    name: str
    summary: str
    synthetic: bool = False
    terms: str
    citation: str
    bibtex: str = ""
    """An entry for each work to cite."""
    caveats: list[str] = []
    board_note: str = ""
    """One short sentence that boards on this dataset show."""
    reader: str
    options: dict[str, Any] = {}
    """What ``data import`` would be given: ``label``, ``benign`` and the reader's settings."""
    categories: dict[str, list[str]] = {}
    """The values of each text feature, so that features do not depend on the files fetched."""
    files: list[CardFile] = []
    companions: list[CardFile] = []
    """Files that hold no rows, which the reader needs beside each of the others."""

    @property
    def how_to_get(self) -> str:
        if not self.files:
            return f"cybercl data show {self.name}"
        if all(file.url for file in self.files):
            return f"cybercl data fetch {self.name}"
        return f"cybercl data import {self.name} {' '.join(file.name for file in self.files)}"


def cards() -> dict[str, Card]:
    folders = registry.benchmark_folders()
    paths = [path for folder in folders for path in (folder / "datasets").glob("*.toml")]
    paths.sort(key=lambda path: path.stem)
    return {path.stem: _card(path, path.read_bytes()) for path in paths}


@cache
def _card(path: Path, _content: bytes) -> Card:
    """A command asks for the cards many times, and an edit changes the content."""
    return Card.from_toml(path, "dataset card", name=path.stem)
