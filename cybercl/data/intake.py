"""Turns files into a dataset: agrees their columns, and writes a part for each."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import polars as pl

from cybercl.data.batch import LABEL
from cybercl.data.cards import Card
from cybercl.data.conversion import Conversion, Form
from cybercl.data.files import File
from cybercl.data.header import MAX_COLUMNS, is_data
from cybercl.data.labels import Labels
from cybercl.data.opening import choose_reader, open_rows
from cybercl.data.reader import Reader, squash
from cybercl.data.rows import SAMPLE_CELLS, Rows
from cybercl.data.store import Column, Dataset, Part, checksum
from cybercl.errors import UserError
from cybercl.parameters import keywords, resolve
from cybercl.specs import ReaderSpec
from cybercl.storage import digest


def build(
    name: str,
    files: Sequence[File],
    folder: Path,
    reader_name: str | None,
    options: Mapping[str, Any],
    card: Card | None = None,
) -> Dataset:
    """Writes the parts into the folder and returns their manifest. The store is not touched."""
    settings = dict(options)
    label, labels = (
        settings.pop("label", None),
        Labels(settings.pop("benign", ()), settings.pop("rename", {})),
    )
    form = _form({f.name: settings.pop(f.name) for f in fields(Form) if f.name in settings})
    files = [replace(file, encoding=form.encoding) for file in files]
    spec = choose_reader(reader_name, files, form.columns)
    owner, maker = f"the reader {spec.name!r}", spec.load()
    if unknown := settings.keys() - keywords(maker).keys():
        raise UserError.unknown(
            f"setting of {owner}:", min(unknown), keywords(maker) | keywords(Form)
        )
    reader: Reader = maker(**resolve(maker, settings, owner))

    tables = [open_rows(reader, file, form.columns) for file in files]
    _agree_names(tables)
    share = max(min(50_000, 2 * SAMPLE_CELLS // len(tables[0].names)) // len(tables), 100)
    samples = [table.sample().head(share).rechunk() for table in tables]
    wanted = _columns(reader, pl.concat(samples, how="diagonal"), label)
    layouts = [_layout(table, wanted) for table in tables]
    columns = list({c.name: c for c in wanted.values()}.values())
    _check_alike(tables, layouts, spec)

    found: dict[str, set[str]] = {}
    parts = []
    for table, layout in zip(tables, layouts, strict=True):
        scratch = folder / "part"
        account = Conversion(table, layout, reader, form, labels, found).write(scratch)
        sha256 = _verified(table, card) if card else table.sha256
        kinds = sorted((column.name, column.kind, column.role) for column in layout.values())
        part = Part(
            file=table.file.name,
            sha256=sha256,
            id=digest(sha256, spec.name, spec.version, options, kinds, sorted(account.labels)),
            rows=account.labels.total(),
            labels=dict(sorted(account.labels.items())),
            repaired_rows=account.repaired_rows,
            repaired=account.repaired,
            dropped=account.dropped,
            size=scratch.stat().st_size,
            checksum=checksum(scratch),
        )
        scratch.replace(folder / part.stored_as)
        parts.append(part)

    barred: dict[str, str] = {}
    if not card:  # A card's features cannot hang on which of its files are fetched.
        labels.check_benign(next(name for name, c in wanted.items() if c.kind == "label"))
        if review := getattr(reader, "review", None):
            frames = [pl.scan_parquet(folder / part.stored_as, glob=False) for part in parts]
            barred = review(frames, [column for column in columns if column.role == "feature"])
    columns = [
        c.model_copy(update={"role": "internal"}) if c.name in barred else c for c in columns
    ]
    unread = [name for table in tables for name in table.names if name not in wanted]
    dataset = Dataset(
        name=name,
        synthetic=bool(card and card.synthetic),
        reader=spec.name,
        options=dict(options),
        columns=columns,
        categories=_categories({k: v for k, v in found.items() if k not in barred}, card),
        left_out={column.name: "identifier" for column in columns if column.role == "identifier"}
        | dict.fromkeys(unread, "not read")
        | barred,
        parts=parts,
    )
    if not hasattr(reader, "aggregate") and all(column.role != "feature" for column in columns):
        why = "; ".join(f"{name!r}: {why}" for name, why in list(dataset.left_out.items())[:20])
        raise UserError(f"No column is left to learn from ({why}).")
    return dataset


def _form(given: Mapping[str, Any]) -> Form:
    form = Form(**resolve(Form, given, "the import"))
    try:
        "".encode(form.encoding or "utf-8")
    except LookupError:
        usual = ["utf-8", "utf-16", "cp1252", "latin-1"]
        raise UserError.unknown("encoding", str(form.encoding), usual) from None
    return form


def _agree_names(tables: Sequence[Rows]) -> None:
    """Spells each column as the first file that has it does."""
    first: dict[str, str] = {}
    for table in tables:
        taken = set(table.names)
        for position, name in enumerate(table.names):
            if (agreed := first.setdefault(squash(name), name)) not in taken:
                table.names[position] = agreed
                taken.add(agreed)


def _columns(reader: Reader, sample: pl.DataFrame, label: str | None) -> dict[str, Column]:
    """The reader's columns, with the label that the user names in place of its own."""
    named = [name for name in sample.columns if label and squash(name) == squash(label)]
    if not named and is_data(sample.columns):
        raise UserError(
            f"The first line holds values, not column names: {', '.join(sample.columns[:6])}, ... "
            "Add a header line."
        )
    if label and not named:
        raise UserError.unknown("label column", label, sample.columns)
    columns = dict(reader.columns(sample))
    if named:
        columns = {name: column for name, column in columns.items() if column.kind != "label"}
        columns[label if label in named else named[0]] = Column(name=LABEL, kind="label")
    if all(column.kind != "label" for column in columns.values()):
        last = ", ".join(sample.columns[-12:])
        raise UserError(f"Say which column holds the labels: --label COLUMN. The last are: {last}.")
    stored = Column(name=LABEL, kind="label", role="internal")
    return {name: stored if c.kind == "label" else c for name, c in columns.items()}


def _layout(table: Rows, wanted: Mapping[str, Column]) -> dict[str, Column]:
    """The file's share of the columns. Of two with the same meaning, the first is read."""
    has, first = set(table.names), dict[str, str]()
    for name, column in wanted.items():
        if name in has:
            first.setdefault(column.name, name)
    return {name: wanted[name] for name in first.values()}


def _check_alike(
    tables: Sequence[Rows], layouts: Sequence[Mapping[str, Column]], spec: ReaderSpec
) -> None:
    needed = {
        column.name: (name, table)
        for table, layout in zip(tables, layouts, strict=True)
        for name, column in layout.items()
        if column.role == "feature" or column.kind == "label"
    }
    for table, layout in zip(tables, layouts, strict=True):
        if lacking := needed.keys() - {column.name for column in layout.values()}:
            name, other = needed[min(lacking)]
            raise UserError(
                f"{table.file} lacks the column {name!r}, which {other.file} has. The files "
                f"of a dataset need the same features and label (read here as {spec.name})."
            )


def _verified(table: Rows, card: Card) -> str:
    listed = next(file for file in card.files if file.name == table.file.name)
    if not listed.has(table.sha256):
        raise UserError(f"{table.file} changed while it was being read. Try again.")
    return listed.sha256


def _categories(found: Mapping[str, set[str]], card: Card | None) -> dict[str, list[str]]:
    if card:
        if unlisted := found.keys() - card.categories.keys():
            raise UserError(f"The card of {card.name} must list the values of {min(unlisted)!r}.")
        return {name: [value.lower() for value in card.categories[name]] for name in found}
    if sum(map(len, found.values())) > MAX_COLUMNS:
        raise UserError(
            f"The text columns would make more than {MAX_COLUMNS:,} features, which is the limit. "
            f"The widest is {max(found, key=lambda name: len(found[name]))!r}: leave it out."
        )
    return {name: sorted(values) for name, values in found.items()}
