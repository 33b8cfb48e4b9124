"""Datasets in words and tables, for the terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType
from rich.text import Text

from cybercl.data import datasets
from cybercl.data.cards import Card, cards
from cybercl.data.datasets import Dataset
from cybercl.errors import UserError
from cybercl.progress import note, printable
from cybercl.tables import table_of

if TYPE_CHECKING:
    from cybercl.data.audit import Audit
    from cybercl.data.giveaways import Shortcut

MOST_LABELS = 40


def catalogue() -> list[dict[str, Any]]:
    known, here, entries = cards(), datasets.present(), []
    for name in sorted({*known, *here}):
        card, dataset = known.get(name), None
        try:
            dataset = datasets.open_dataset(name) if name in here else None
        except UserError as error:
            note(str(error))
        parts, mine = (dataset.parts if dataset else []), dataset and dataset.reader
        entry = {
            "name": name,
            "summary": card.summary if card else f"Imported ({mine or 'unreadable'})",
            "synthetic": any(each and each.synthetic for each in (card, dataset)),
            "present": bool(dataset),
            "files": len(parts),
            "files_published": len(card.files) if card else None,
            "rows": sum(part.rows for part in parts),
        }
        entries.append(entry)
    return entries


def catalogue_table(entries: Sequence[dict[str, Any]]) -> RenderableType:
    rows = [
        (
            entry["name"],
            f"{entry['files']}/{entry['files_published'] or entry['files']}",
            entry["rows"] or "",
            f"Synthetic. {entry['summary']}" if entry["synthetic"] else entry["summary"],
        )
        for entry in entries
    ]
    table = table_of(["dataset", ">files", ">rows", "what it is"], rows)
    return _page([table, "For terms, caveats and an audit: cybercl data show NAME"])


def receipt(dataset: Dataset, card: Card | None) -> RenderableType:
    """What an import or a fetch has stored."""
    from cybercl.contracts import BENIGN  # It brings in NumPy, which `data list` does without.

    items: list[RenderableType] = [*_intake(dataset)]
    items += _by_label(["label", ">rows"], list(dataset.labels.items()))
    if BENIGN not in dataset.labels:
        items.append("No row is benign, and scenarios need some. Is --benign VALUE missing?")
    elif len(dataset.labels) == 1 and any(part.labelled for part in dataset.parts):
        items.append(
            "No row is an attack, and scenarios need some. Do the rules or alerts have the flows' "
            "addresses and times? A time with a zone, or since 1970, counts as UTC."
        )
    items += [f"Terms: {card.terms}", f"Cite: {card.citation}"] if card else []
    return _page([*items, f"Audit it: cybercl data show {dataset.name}"])


def portrait(
    name: str, card: Card | None, dataset: Dataset | None, audit: "Audit | None"
) -> RenderableType:
    items: list[RenderableType] = []
    if card:
        items += [f"{name}: {card.summary}", f"Terms: {card.terms}", f"Cite: {card.citation}"]
        items += [*(f"- {caveat}" for caveat in card.caveats), ""]
        here = {part.file for part in dataset.parts} if dataset else set()
        if absent := [file for file in card.files if file.name not in here]:
            rows = [(f"{f.name} {f.note}", round(f.bytes / 1e6)) for f in absent]
            items += [table_of(["not here", ">MB"], rows), f"To get them: {card.how_to_get}", ""]
    if dataset and audit:
        items += [*_intake(dataset), "", *_findings(dataset, audit)]
    return _page(items)


def _intake(dataset: Dataset) -> Iterator[str]:
    parts, mark = dataset.parts, " (synthetic)" if dataset.synthetic else ""
    dropped = sum((Counter(part.dropped) for part in parts), Counter())
    repaired = sum((Counter(part.repaired) for part in parts), Counter())
    yield f"{dataset.name}{mark}: {_many(len(parts), 'file')}, read as {dataset.reader}."
    yield (
        f"Kept {_many(sum(part.rows for part in parts), 'row')}, repaired "
        f"{sum(part.repaired_rows for part in parts):,} of them, and dropped {dropped.total():,}."
    )
    yield from (f"  repaired {rows:,}: {why}" for why, rows in repaired.items())
    yield from (f"  dropped {rows:,}: {why}" for why, rows in dropped.items())
    yield from (f"Skipped {file}: {why}." for file, why in dataset.skipped.items())
    yield from dict.fromkeys(note for part in parts for note in part.notes)
    labelled = Counter[str]()
    for part in parts:
        labelled.update(part.labelled)
    if labelled:
        yield "Rows labelled by:"
        shown = {by: rows for by, rows in labelled.items() if rows or by != "their own label"}
        yield from (f"  {by}: {rows:,}" for by, rows in shown.items())
    if dataset.categories:
        columns = [f"{name} ({len(values)})" for name, values in dataset.categories.items()]
        yield f"Text, with one feature for each value: {_some(columns)}."
    for why in dict.fromkeys(dataset.left_out.values()):
        names = [name for name, reason in dataset.left_out.items() if reason == why]
        yield f"Not a feature ({why}): {_some(names)}."


def _findings(dataset: Dataset, audit: "Audit") -> Iterator[RenderableType]:
    total, attacks = audit.total, audit.attacks
    if total.rows != sum(part.rows for part in dataset.parts):
        yield "The reader groups flows. Below, a row is a group, under the default settings."
    yield (
        f"{total.rows:,} rows hold {total.distinct:,} distinct vectors of "
        f"{_many(len(audit.features), 'feature')}."
    )
    yield f"The {attacks.rows:,} attack rows hold {attacks.distinct:,} distinct attack vectors."
    rows = [(label, c.rows, c.distinct, c.conflicting) for label, c in audit.labels.items()]
    label = "label (synthetic)" if dataset.synthetic else "label"
    yield from _by_label([label, ">rows", ">distinct", ">conflicting"], rows)
    yield (
        f"Vectors with conflicting labels: {total.conflicting:,}, of which "
        f"{audit.benign_and_attack:,} are both benign and an attack."
    )
    yield f"Constant columns: {_some(audit.constant) or 'none'}."
    yield from _shortcuts(audit, label)


def _shortcuts(audit: "Audit", heading: str) -> Iterator[RenderableType]:
    by_label: dict[str, list[Shortcut]] = {}
    for shortcut in audit.shortcuts:
        by_label.setdefault(shortcut.label, []).append(shortcut)
    if audit.unsearched:
        yield f"Too few rows to look for columns that give it away: {_some(audit.unsearched)}."
    if not by_label:
        if not audit.unsearched:
            yield "No column, or pair of columns, was found to give a label away."
        return
    yield "\nColumns that give a label away, by balanced accuracy against benign rows:"
    best = [
        (name, top.test, f"{top.balanced_accuracy:.3f}", len(others))
        for name, (top, *others) in by_label.items()
    ]
    yield table_of([heading, "best column or pair", ">score", ">others"], best[:MOST_LABELS])
    often = Counter(shortcut.column for shortcut in audit.shortcuts).most_common(8)
    yield f"Most often: {', '.join(f'{name} ({n})' for name, n in often)}. --json lists all."


def _by_label(heads: list[str], rows: Sequence[tuple[Any, ...]]) -> Iterator[RenderableType]:
    yield table_of(heads, rows[:MOST_LABELS])
    if rows[MOST_LABELS:]:
        yield f"And {len(rows) - MOST_LABELS:,} rarer labels, which --json lists."


def _many(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:30]) + (f" and {len(names) - 30:,} more" if names[30:] else "")


def _page(items: Iterable[RenderableType]) -> RenderableType:
    return Group(*(Text(printable(item)) if isinstance(item, str) else item for item in items))
