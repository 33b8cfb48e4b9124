"""Gives each label one readable spelling, and the harmless ones the same name everywhere."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import polars as pl

from cybercl.contracts import BENIGN
from cybercl.errors import UserError

USUALLY_BENIGN = ("normal", "legitimate", "0", "false")


def respell(text: pl.Series, spelling: Callable[[str], str | None]) -> pl.Series:
    """The function applied to each distinct value, in the order in which they first occur."""
    seen = text.unique(maintain_order=True).drop_nulls()
    changes = {old: new for old in seen if (new := spelling(old)) != old}
    return text.replace(changes) if changes else text


def tidy(text: str) -> str:
    # CIC-IDS2017 has a dash in its labels that reaches users as U+FFFD or U+0096.
    text = re.sub("[\ufffd\x96\x97]+", "-", unicodedata.normalize("NFC", text))
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


class Labels:
    """The labels of one import. Of spellings that differ in letter case, the first is kept."""

    def __init__(self, benign: Sequence[str]) -> None:
        self.asked = [tidy(value) for value in benign]
        self.benign = {value.casefold() for value in (BENIGN, *(self.asked or USUALLY_BENIGN))}
        self.seen: dict[str, str] = {}

    def name(self, label: str) -> str | None:
        first = self.seen.setdefault(label.casefold(), label)
        return BENIGN if label.casefold() in self.benign else first or None

    def check_benign_was_seen(self) -> None:
        for value in self.asked:
            if value.casefold() not in self.seen:
                unknown = UserError.unknown("label", value, self.seen.values())
                raise UserError(f"No row has the label that --benign names. {unknown}")
