"""Gives each label one readable spelling, and the harmless ones the same name everywhere."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from cybercl.contracts import BENIGN
from cybercl.errors import UserError

USUALLY_BENIGN = ("normal", "legitimate", "0", "false")
NO_LABEL = ("nan", "<na>", "#n/a")
"""What pandas and spreadsheets write for an empty cell."""


def respell(text: pl.Series, spelling: Callable[[str], str | None]) -> pl.Series:
    """The function applied to each distinct value, in the order in which they first occur."""
    seen = text.unique(maintain_order=True).drop_nulls()
    changes = {old: new for old in seen if (new := spelling(old)) != old}
    return text.replace(changes) if changes else text


def tidy(text: str) -> str:
    # CIC-IDS2017 has a dash in its labels that reaches users as U+FFFD or U+0096.
    text = re.sub("[\ufffd\x96\x97]+", "-", unicodedata.normalize("NFKC", text))
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return re.sub(r"^(-?\d+)[.,]0+$|(?<=\w)\.$", r"\1", text)  # KDD Cup 1999 has "normal."


class Labels:
    """The labels of one import. Of spellings that differ in letter case, the first is kept."""

    def __init__(self, benign: Sequence[str], rename: Mapping[str, str]) -> None:
        self.rename = {tidy(old).casefold(): tidy(new) for old, new in rename.items()}
        self.asked = ["" if v.casefold() in NO_LABEL else tidy(v) for v in benign]
        self.benign = {value.casefold() for value in (BENIGN, *(self.asked or USUALLY_BENIGN))}
        self.seen: dict[str, str] = {}

    def name(self, label: str) -> str | None:
        label = "" if label.casefold() in NO_LABEL else label
        label = self.rename.get(label.casefold(), label)
        first = self.seen.setdefault(label.casefold(), label)
        return BENIGN if label.casefold() in self.benign else first or None

    def check_benign(self, column: str) -> None:
        """Refuses a --benign that matched nothing, and a default that was only a guess."""
        for value in self.asked:
            if value.casefold() not in self.seen:
                unknown = UserError.unknown("label", value, self.seen.values())
                raise UserError(f"No row has the label that --benign names. {unknown}")
        yes_or_no = self.seen.keys() <= {"", "0", "1", "false", "true"}
        inverted = re.search("benign|normal|legit", column, re.IGNORECASE)
        if not self.asked and self.seen.keys() & {"0", "false"} and (inverted or not yes_or_no):
            raise UserError(
                f"Say which label in the column {column!r} marks harmless rows: --benign VALUE. "
                f"The labels are: {', '.join(sorted(self.seen.values())[:40])}."
            )
