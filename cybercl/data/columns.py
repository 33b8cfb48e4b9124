"""Which columns of the files are read, and as what."""

from collections.abc import Mapping, Sequence

import polars as pl

from cybercl.data.batch import LABEL
from cybercl.data.datasets import Column
from cybercl.data.header import headless, is_data
from cybercl.data.labelling import HOW_TO_LABEL, Labelling
from cybercl.data.numbers import is_placeholder
from cybercl.data.open_file import SAMPLE_CELLS, OpenFile
from cybercl.data.reader import Reader, squash
from cybercl.errors import UserError


def agree_names(opened: Sequence[OpenFile]) -> None:
    """Spells each column as the first file that has it does."""
    first: dict[str, str] = {}
    for rows in opened:
        taken = set(rows.names)
        for position, name in enumerate(rows.names):
            if (agreed := first.setdefault(squash(name), name)) not in taken:
                rows.names[position] = agreed
                taken.add(agreed)


def first_rows(opened: Sequence[OpenFile], label: str | None) -> pl.DataFrame:
    """The first rows of every file, as text."""
    share = max(min(50_000, 2 * SAMPLE_CELLS // len(opened[0].names)) // len(opened), 100)
    samples = []
    for rows in opened:
        samples.append(sample := rows.sample().head(share).rechunk())
        # Numbers may be names, where the user names a label column that is plainly one.
        named = [cells for cells in sample if label and squash(cells.name) == squash(label)]
        if is_data(rows.names) and not (named and named[0].name not in named[0]):
            raise headless(rows.names, str(rows.file))
    return pl.concat(samples, how="diagonal")


def undecided(sample: pl.DataFrame, columns: Mapping[str, Column]) -> list[str]:
    """Columns whose kind was guessed from nothing but placeholders."""
    guessed = [name for name, column in columns.items() if column.guessed]
    return [name for name in guessed if is_placeholder(sample[name].unique()).all()]


def later_rows(opened: Sequence[OpenFile], names: Sequence[str]) -> list[pl.DataFrame]:
    """For each of these columns, the first rows in which it holds more than a placeholder."""
    found, waiting = [], set(names)
    for rows in opened:
        for work, _ in rows.batches(dict.fromkeys(rows.names, pl.String)):
            batch = work().rows
            for name in [name for name in names if name in waiting and name in batch]:
                filled = batch.filter(~is_placeholder(batch[name]) & (batch[name] != name))
                if len(filled):
                    found.append(filled.head(200).select(pl.exclude("^@.*$")))
                    waiting.remove(name)
            if not waiting:
                return found
    return found


def wanted_columns(reader: Reader, sample: pl.DataFrame, labelling: Labelling) -> dict[str, Column]:
    """The reader's columns, with the label that the user names in place of its own."""
    label = labelling.options.label
    named = [name for name in sample.columns if label and squash(name) == squash(label)]
    if label and not named:
        raise UserError.unknown("label column", label, sample.columns)
    columns = dict(reader.columns(sample))
    if named or labelling.options.label_from:
        for name, column in columns.items():
            if column.kind == "label" or column.means == "attack name":
                columns[name] = Column(name=name, kind="text", role="internal", why="another label")
    if named:
        columns[label if label in named else named[0]] = Column(
            name=LABEL, kind="label", guessed=True
        )
    if all(column.kind != "label" for column in columns.values()) and not labelling.makes_labels:
        last = ", ".join(sample.columns[-12:])
        raise UserError(f"The data has no labels. {HOW_TO_LABEL} The last columns are: {last}.")
    stored = {"name": LABEL, "role": "internal"}
    return {n: c.model_copy(update=stored) if c.kind == "label" else c for n, c in columns.items()}


def layout(rows: OpenFile, wanted: Mapping[str, Column]) -> dict[str, Column]:
    """The file's share of the columns. Of two with the same meaning, the first is read."""
    has, first = set(rows.names), dict[str, str]()
    for name, column in wanted.items():
        if name in has:
            first.setdefault(column.name, name)
    return {name: wanted[name] for name in first.values()}


def check_alike(
    opened: Sequence[OpenFile], layouts: Sequence[Mapping[str, Column]], reader: str, label: bool
) -> None:
    """Refuses files that differ in their features or, if it is needed, in having a label."""
    needed = {
        column.name: (name, rows)
        for rows, own in zip(opened, layouts, strict=True)
        for name, column in own.items()
        if column.role == "feature" or (column.kind == "label" and label)
    }
    for rows, own in zip(opened, layouts, strict=True):
        has = {column.name for column in own.values()}
        if lacking := [each for stored, each in needed.items() if stored not in has]:
            names = ", ".join(repr(name) for name, _ in lacking[:30])
            raise UserError(
                f"{rows.file} lacks the column{'s' if lacking[1:] else ''} {names}, which "
                f"{lacking[0][1].file} has. The files of a dataset need the same features and "
                f"label (read here as {reader})."
            )
