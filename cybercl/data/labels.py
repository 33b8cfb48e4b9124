"""Gives each label one readable spelling, and the harmless ones the same name everywhere."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence

import polars as pl

from cybercl.contracts import BENIGN
from cybercl.errors import UserError

MAX_LABELS = 1000
BENIGN_WORDS = re.compile(
    r"(benign|normal(?![a-z])|normal_?(traffic|flow|data)|legitimate).*|legit|goodware"
    r"|no[nt]?[ _-]?(attack|malicious|threat)"
)
NO = ("0", "false")
BLANK = ("", "-", "nan", "<na>", "#n/a", "n/a", "null", "(empty)")
"""What programs write for an empty cell."""
UNLABELLED = re.compile(r"unknown|none|no[ _-]?label|needmanuallabel|un-?label+ed|tbd|\?+|-+")
IN_DOUBT = ("background", "clean", "ok", "good", "safe", "harmless")
"""Beside a benign label, these may well be more of the same."""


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
        self.rename = {_key(tidy(old)): tidy(new) for old, new in rename.items()}
        self.targets = {_key(new): new for new in self.rename.values()}
        self.asked = [_key(tidy(value)) for value in benign]
        self.usual = not self.asked or any(map(BENIGN_WORDS.fullmatch, self.asked))
        self.seen: dict[str, str] = {}
        self.written: set[str] = set()
        """The values of the files' label column, whatever became of them."""

    def note_written(self, labels: Iterable[str]) -> None:
        self.written.update(map(_key, labels))

    def name(self, label: str) -> str | None:
        """The label as it is stored, or None for a row that has no label."""
        self.seen.setdefault(_key(label), label)
        if self.is_none(label):
            return None
        if self._is_benign(label):
            return BENIGN
        label = self.rename.get(_key(label), label)
        return self.targets.get(_key(label)) or self.seen[_key(label)]

    def is_none(self, label: str) -> bool:
        key = _key(label)
        return key not in (*self.rename, *self.asked) and (
            not key or bool(UNLABELLED.fullmatch(key))
        )

    def is_attack(self, label: str) -> bool:
        return not self.is_none(label) and not self._is_benign(label)

    def names_one(self, label: str) -> bool:
        """Whether a second column's value can stand in for a mere yes."""
        return self.is_attack(label) or _key(label) in self.asked

    def _is_benign(self, label: str) -> bool:
        key = _key(self.rename.get(_key(label), label))
        if key in self.asked or key == BENIGN.casefold():
            return True
        return bool(self.usual and BENIGN_WORDS.fullmatch(key)) or (not self.asked and key in NO)

    def check(self, column: str, *, needs_benign: bool) -> None:
        """Refuses an option that matched nothing, and a default that was only a guess."""
        for option, values in (("--benign", self.asked), ("--rename", self.rename)):
            for value in values:
                if value and value not in self.seen.keys() | self.written:
                    unknown = UserError.unknown("label", value, self.seen.values())
                    raise UserError(f"No row has the label that {option} names. {unknown}")
        if self.asked:
            return
        labels = sorted(label for label in self.seen.values() if not self.is_none(label))
        numbers = self.written - self.rename.keys()
        yes_or_no = all(key in ("1", "true", *NO) or self.is_none(key) for key in numbers)
        inverted = re.search("benign|normal|legit", column, re.IGNORECASE)
        if (
            (numbers & {*NO} and (inverted or not yes_or_no))
            or (self.seen.keys() - self.rename.keys()) & {*IN_DOUBT}
            or (needs_benign and len(labels) > 1 and all(map(self.is_attack, labels)))
        ):
            raise UserError(
                "Say which labels mark harmless rows, each with --benign VALUE. "
                f"The labels are: {', '.join(labels[:40])}. If none does, say --benign ''."
            )


def _key(label: str) -> str:
    return "" if label.casefold() in BLANK else label.casefold()
