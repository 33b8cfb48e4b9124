"""Turns files into a dataset: has them opened, agrees their columns and writes a part for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import polars as pl

from cybercl.data import columns
from cybercl.data.cards import Card
from cybercl.data.conversion import MAX_CATEGORIES, Conversion, Form, WrongGuessError
from cybercl.data.datasets import Column, Dataset, Part, checksum
from cybercl.data.files import File
from cybercl.data.header import MAX_COLUMNS
from cybercl.data.labelling import HOW_TO_LABEL, Labelling, LabelOptions
from cybercl.data.open_file import OpenFile
from cybercl.data.opening import choose_reader, open_rows
from cybercl.data.reader import Reader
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
    form = _form(_taken(settings, Form))
    labelling = Labelling(LabelOptions(**_taken(settings, LabelOptions)))
    files = [replace(file, encoding=form.encoding) for file in files]
    spec = choose_reader(reader_name, files, form.columns)
    reader = _reader(spec, settings)
    opened = [open_rows(reader, file, form.columns) for file in files]
    columns.agree_names(opened)
    sample = columns.first_rows(opened, labelling.options.label)
    intake = Intake(name, spec, reader, options, form, labelling, card, folder)
    try:
        return intake.dataset(opened, sample, watch=True)
    except WrongGuessError as wrong:
        later = columns.later_rows(opened, wrong.undecided)
        for path in folder.iterdir():
            path.unlink()
        return intake.dataset(opened, pl.concat([sample, *later], how="diagonal"), watch=False)


def _taken(settings: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Takes the settings that are fields of a dataclass out of the others, and checks them."""
    given = {each.name: settings.pop(each.name) for each in fields(kind) if each.name in settings}
    return {key: value for key, value in resolve(kind, given, "the import").items() if key in given}


def _form(given: Mapping[str, Any]) -> Form:
    form = Form(**given)
    try:
        "".encode(form.encoding or "utf-8")
    except LookupError:
        usual = ["utf-8", "utf-16", "cp1252", "latin-1"]
        raise UserError.unknown("encoding", str(form.encoding), usual) from None
    return form


def _reader(spec: ReaderSpec, settings: Mapping[str, Any]) -> Reader:
    owner, maker = f"the reader {spec.name!r}", spec.load()
    if unknown := settings.keys() - keywords(maker).keys():
        known = keywords(maker) | keywords(Form)
        raise UserError.unknown(f"setting of {owner}:", min(unknown), known)
    reader: Reader = maker(**resolve(maker, settings, owner))
    return reader


@dataclass
class Intake:
    name: str
    spec: ReaderSpec
    reader: Reader
    options: Mapping[str, Any]
    form: Form
    labelling: Labelling
    card: Card | None
    folder: Path

    def dataset(self, opened: Sequence[OpenFile], sample: pl.DataFrame, *, watch: bool) -> Dataset:
        """With ``watch``, it gives up when a column that seemed empty turns out not to be."""
        wanted = columns.wanted_columns(self.reader, sample, self.labelling)
        layouts = [columns.layout(rows, wanted) for rows in opened]
        columns.check_alike(opened, layouts, self.spec.name, not self.labelling.makes_labels)
        undecided = columns.undecided(sample, wanted) if watch else []
        values: dict[str, set[str]] = {}
        parts: list[Part] = []
        skipped: dict[str, str] = {}
        for rows, layout in zip(opened, layouts, strict=True):
            conversion = Conversion(rows, layout, self.reader, self.form, self.labelling, values)
            part = self._part(conversion, undecided)
            if why := self._why_skipped(part, parts):
                skipped[part.file] = why
            else:
                (self.folder / "part").replace(self.folder / part.stored_as)
                parts.append(part)
        if not parts:
            file, why = next(iter(skipped.items()))
            hint = f" The data has no labels. {HOW_TO_LABEL}" if "no label" in why else ""
            raise UserError(f"{file} has {why}.{hint}")

        stored = list({column.name: column for column in wanted.values()}.values())
        barred = {} if self.card else self._review(parts, wanted, values)
        left_out = {
            c.name: c.why or "identifier" for c in stored if c.why or c.role == "identifier"
        }
        unread = [name for rows in opened for name in rows.names if name not in wanted]
        dataset = Dataset(
            name=self.name,
            synthetic=bool(self.card and self.card.synthetic),
            reader=self.spec.name,
            options=dict(self.options),
            columns=[
                c.model_copy(update={"role": "internal"}) if c.name in barred else c for c in stored
            ],
            categories=_categories({k: v for k, v in values.items() if k not in barred}, self.card),
            left_out=left_out | dict.fromkeys(unread, "not read") | barred,
            skipped=skipped,
            parts=parts,
        )
        if not hasattr(self.reader, "aggregate") and all(
            c.role != "feature" for c in dataset.columns
        ):
            why = "; ".join(f"{name!r}: {why}" for name, why in list(dataset.left_out.items())[:20])
            raise UserError(f"No column is left to learn from ({why}).")
        return dataset

    def _part(self, conversion: Conversion, undecided: Sequence[str]) -> Part:
        scratch, rows = self.folder / "part", conversion.rows
        account = conversion.write(scratch, undecided)
        sha256 = _verified(rows, self.card) if self.card else rows.sha256
        kinds = sorted((c.name, c.kind, c.role) for c in conversion.columns.values())
        made_by = [self.spec.name, self.spec.version, self.options, *self.labelling.made_from]
        return Part(
            file=rows.file.name,
            sha256=sha256,
            id=digest(sha256, *made_by, kinds, sorted(account.labels)),
            rows=account.labels.total(),
            labels=dict(sorted(account.labels.items())),
            labelled=account.labelled,
            repaired_rows=account.repaired_rows,
            repaired=account.repaired,
            dropped=account.dropped,
            notes=list(account.notes),
            size=scratch.stat().st_size if account.labels else 0,
            checksum=checksum(scratch) if account.labels else None,
        )

    @staticmethod
    def _why_skipped(part: Part, earlier: Sequence[Part]) -> str | None:
        if not part.rows:
            dropped = "".join(f"; dropped {rows:,}: {why}" for why, rows in part.dropped.items())
            return f"no rows to keep{dropped}"
        original = next((each for each in earlier if each.sha256 == part.sha256), None)
        if original and original.labels != part.labels:
            raise UserError(f"{part.file} is a copy of {original.file} under another label.")
        return f"a copy of {original.file}" if original else None

    def _review(
        self, parts: Sequence[Part], wanted: Mapping[str, Column], values: Mapping[str, set[str]]
    ) -> dict[str, str]:
        """Why some features cannot be. A card is spared: its files may be fetched one by one."""
        name, label = next(((n, c) for n, c in wanted.items() if c.kind == "label"), ("", None))
        self.labelling.names.check(name, needs_benign=bool(label and label.guessed))
        crowded = [name for name, own in values.items() if len(own) > MAX_CATEGORIES]
        barred = dict.fromkeys(crowded, f"more than {MAX_CATEGORIES:,} different values")
        if review := getattr(self.reader, "review", None):
            frames = [pl.scan_parquet(self.folder / part.stored_as, glob=False) for part in parts]
            features = {c.name: c for c in wanted.values() if c.role == "feature"}
            barred |= review(frames, [c for name, c in features.items() if name not in barred])
        return barred


def _verified(rows: OpenFile, card: Card) -> str:
    listed = next(file for file in card.files if file.name == rows.file.name)
    if not listed.has(rows.sha256):
        raise UserError(f"{rows.file} changed while it was being read. Try again.")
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
