"""Gives each row its label: by a rule, by an alert, by its file's name, or from its own column."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from cybercl.contracts import BENIGN
from cybercl.data import endpoints
from cybercl.data.batch import LABEL, Batch
from cybercl.data.datasets import Column, end_time, row_time
from cybercl.data.files import File, files_in
from cybercl.data.labels import MAX_LABELS, Labels, respell, tidy

if TYPE_CHECKING:
    from cybercl.data.alerts import Alerts
    from cybercl.data.rules import Matcher

HOW_TO_LABEL = (
    "Name their column with --label COLUMN, or make them with --rules FILE, --alerts eve.json "
    "or --label-from name|folder."
)
DROP = "drop"
"""In a file of rules, the label that leaves rows out."""


@dataclass(frozen=True)
class LabelOptions:
    label: str | None = None
    benign: list[str] = field(default_factory=list)
    rename: dict[str, str] = field(default_factory=dict)
    label_from: Literal["name", "folder"] | None = None
    rules: str | None = None
    alerts: list[str] = field(default_factory=list)


class Labelling:
    """The labels of one import."""

    def __init__(self, options: LabelOptions) -> None:
        self.options, self.names = options, Labels(options.benign, options.rename)
        self.matcher: Matcher | None = None
        self.alerts: Alerts | None = None
        self.rest, self.rule_labels = BENIGN, list[str]()
        self.made_from: list[Any] = []
        """The content of the rules and alerts, which the stored labels depend on."""
        if options.rules:
            from cybercl.data import rules

            read = rules.read_rules(Path(options.rules))
            self.matcher, self.rest = rules.Matcher(read.rule), _spelt(read.rest or BENIGN)
            self.rule_labels = [_spelt(rule.label) for rule in read.rule]
            self.made_from.append(read.model_dump_json())
        if options.alerts:
            from cybercl.data import alerts

            logs = files_in(map(Path, options.alerts))
            self.alerts = alerts.Alerts(logs)
            self.made_from += [log.sha256() for log in logs]

    @property
    def makes_labels(self) -> bool:
        """Whether the files need no labels of their own."""
        return bool(self.matcher or self.alerts or self.options.label_from)

    def of_file(self, file: File) -> str | None:
        if self.options.label_from == "folder":
            return tidy(file.folder)
        if self.options.label_from == "name":
            name = Path(file.name).name
            return tidy(name.partition(".")[0] or name)
        return None

    def needed(self, columns: Sequence[Column], file: File) -> dict[str, str]:
        """The columns that rules and alerts read, by what they mean."""
        has: dict[str, str] = {str(k): v for k, v in endpoints.meaning_of(columns).items()}
        for meaning, name in (("time", row_time(columns)), ("end", end_time(columns))):
            if name:
                has[meaning] = name
        by_rules = self.matcher.needs if self.matcher else []
        by_alerts = self.alerts.needs(list(has)) if self.alerts else []
        for option, needs in (("--rules", by_rules), ("--alerts", by_alerts)):
            if absent := [meaning for meaning in needs if meaning not in has]:
                raise endpoints.lacking(file, absent, option)
        return {k: v for k, v in has.items() if k in by_rules or self.alerts or k == "attack name"}

    def label(self, batch: Batch, file: File, needed: Mapping[str, str]) -> Counter[str]:
        """Sets the batch's labels, drops rows with none, and counts what labelled the others."""
        columns = {meaning: batch.rows[name] for meaning, name in needed.items()}
        if name := self.of_file(file):
            labels = pl.repeat(name, len(batch.rows), eager=True)
        else:
            labels = self._own(batch, columns.get("attack name"))
        batch.rows = batch.rows.with_columns(labels.alias(LABEL))
        counts = self._relabel(batch, columns) if self.matcher or self.alerts else Counter[str]()
        self._name(batch)
        return counts

    def _relabel(self, batch: Batch, columns: Mapping[str, pl.Series]) -> Counter[str]:
        """Rules come first, then alerts, then a row's own label, and then ``rest``."""
        counts, own = Counter[str](), batch.rows[LABEL]
        labels = made = self._made(columns, len(own), counts)
        if known := [each for each in own.unique() if not self.names.is_none(each)]:
            labels = made.fill_null(own.set(~own.is_in(known), None))
        counts["their own label"] = made.null_count() - labels.null_count()
        if self.rest != DROP:
            counts[f"the rest, as {self.rest}"] = labels.null_count()
            labels = labels.fill_null(self.rest)
        batch.rows = batch.rows.with_columns(labels.alias(LABEL))
        if DROP in self.rule_labels:
            batch.drop(made == DROP, "a rule drops it")
        batch.drop(pl.col(LABEL).is_null(), "no rule or alert labels it")
        return counts

    def _own(self, batch: Batch, names: pl.Series | None) -> pl.Series:
        """The file's labels. Where they say only yes or no, ``names`` has the attacks' names."""
        labels = batch.rows[LABEL]
        if names is None:
            self.names.note_written(labels.unique())
            return labels
        names = respell(names, tidy)
        pairs = pl.DataFrame({"label": labels, "name": names}).unique()
        self.names.note_written(pairs["label"])
        plain = [each for each in pairs["label"].unique() if not self.names.is_attack(each)]
        blank = [each for each in pairs["name"].unique() if not self.names.names_one(each)]
        return labels.zip_with(labels.is_in(plain) | names.is_in(blank), names)

    def _made(self, columns: Mapping[str, pl.Series], rows: int, counts: Counter[str]) -> pl.Series:
        made = pl.repeat(None, rows, dtype=pl.String, eager=True)
        if self.matcher:
            first = self.matcher.first(columns, rows) + 1
            made = pl.Series([None, *self.rule_labels], dtype=pl.String).gather(first)
            hits = np.bincount(first, minlength=len(self.rule_labels) + 1)
            for number, label in enumerate(self.rule_labels, 1):
                counts[f"rule {number} ({label})"] = int(hits[number])
        if self.alerts:
            before = made.null_count()
            made = made.fill_null(respell(self.alerts.labels(columns), tidy))
            counts["the alerts"] = before - made.null_count()
        return made

    def _name(self, batch: Batch) -> None:
        names = {}
        for label in batch.rows[LABEL].unique(maintain_order=True):
            names[label] = self.names.name(label)
            if len(self.names.seen) > MAX_LABELS:
                why = f"is one more than the limit of {MAX_LABELS:,} different values."
                batch.refuse(pl.col(LABEL) == label, LABEL, f"{why} Is this the right --label?")
        for label in [label for label, name in names.items() if name is None]:
            why = f"no label (--benign {label!r} keeps them as benign)"
            batch.drop(pl.col(LABEL) == label, why)
        if changes := {label: name for label, name in names.items() if name and name != label}:
            batch.rows = batch.rows.with_columns(pl.col(LABEL).replace(changes))


def _spelt(label: str) -> str:
    return DROP if tidy(label).lower() == DROP else tidy(label)
