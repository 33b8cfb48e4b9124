"""Any labelled table. Names and values decide which columns are features."""

import re
from collections.abc import Sequence

import polars as pl

import cybercl
from cybercl_readers.leaks import numbering_rows, restating_label

_SIDE = "(src|dst|dest|source|destination|s|d|ds|client|server|orig|resp|local|remote)"
_LAYER = "(l4|tcp|udp|ip|ipv4|ipv6|eth|arp|id)"
_PLACE = "(ip|ipv4|ipv6|mac|addr|address|host|port)"
_CLOCK = "(time|timestamp|stamp|date|datetime|ts|epoch)"
_EDGE = "(start|end|first|last|begin|stop)"
_UNIT = "(s|ms|us|ns|sec|seconds|milliseconds|microseconds|utc|relative|seen|switched)"
IDENTIFIER = re.compile(
    rf"{_LAYER}?{_SIDE}?(transport)?{_PLACE}+{_SIDE}?(number|num|no)?"
    rf"|(ip|ipv6|eth){_SIDE}|id(orig|resp)[hp]|[sd][ap]|{_SIDE}(?<=...)"
    rf"|(flow|frame|event|unix|capture)?({_EDGE}|s|l)?{_CLOCK}+{_EDGE}?{_UNIT}?"
    rf"|(flow|src2dst|dst2src|bidirectional)?{_EDGE}{_UNIT}+"
    r"|(flow|session|conn|connection|community|event|record|u|uu|gu)id"
)
"""Whole names only: UNSW-NB15's ct_src_dport_ltm is a count, and a feature."""
ADDRESS = r"^(\d{1,3}(\.\d{1,3}){3}(:\d+)?|[0-9a-f]{0,4}([:-][0-9a-f]{0,4}){5,7}|[0-9a-f:]*::.*)$"
LABELS = re.compile(
    r"(attack|class|binary|multi|detailed|true)?labels?|(is)?(attack|malicious|anomaly|benign)"
    r"|attack(type|cat|category|name|class|family|subtype)|(specific)?class|target|groundtruth"
)

Names = str | list[str]


class Table:
    """Settings name columns: to read as ``text``, to ``ignore``, or to ``keep`` as features."""

    def __init__(self, *, text: Names = "", ignore: Names = "", keep: Names = "") -> None:
        self.text, self.ignore, self.keep = map(_listed, (text, ignore, keep))

    @staticmethod
    def claims(header: Sequence[str]) -> int:
        return 1

    def columns(self, sample: pl.DataFrame) -> dict[str, cybercl.Column]:
        names = {cybercl.squash(name): name for name in sample.columns}
        if unknown := (self.text | self.ignore | self.keep) - names.keys():
            raise cybercl.UserError.unknown("column", min(unknown), sample.columns)
        columns = {
            cells.name: self._column(cells)
            for cells in sample
            if cybercl.squash(cells.name) not in self.ignore
        }
        labels = [name for name in columns if LABELS.fullmatch(_key(name))]
        labels = [name for name in labels if _key(name) == "label"] or labels
        if len(labels) == 1 and cybercl.squash(labels[0]) not in self.keep:
            columns[labels[0]] = cybercl.Column(name=labels[0], kind="label")
        return columns

    def _column(self, cells: pl.Series) -> cybercl.Column:
        name, key = cells.name, _key(cells.name)
        filled = cells.str.strip_chars().str.to_lowercase().replace("", None).drop_nulls()
        share = 0 if cybercl.squash(name) in self.text else cybercl.numeric_share(filled)
        # A column of dashes only is text: numbers that are all missing are left empty.
        numeric = filled.is_empty() if share is None else share >= 0.5
        kept = cybercl.squash(name) in self.keep
        named = bool(IDENTIFIER.fullmatch(key)) or name.startswith("Unnamed: ")
        if not kept:
            timely = not numeric or re.search("time|date|^ts|start|first|epoch", key)
            if timely and (named or not numeric or "dur" not in key) and cybercl.is_time(cells):
                return cybercl.Column(name=name, kind="time", role="identifier")
            if 2 * filled.str.contains(ADDRESS).sum() > len(filled):
                return cybercl.Column(name=name, kind="address", role="identifier")
            free_text = not numeric and 0.9 * len(filled) < filled.n_unique() >= 10
            clock = 2 * filled.str.contains(r"^\d\d?:\d\d").sum() > len(filled)
            if named or free_text or clock:
                plain = share == 1 and numeric
                return cybercl.Column(
                    name=name, kind="number" if plain else "text", role="identifier"
                )
        return cybercl.Column(name=name, kind="number" if numeric else "text")

    def review(self, parts: list[pl.LazyFrame], features: list[cybercl.Column]) -> dict[str, str]:
        rows = pl.concat(part.select(*(c.name for c in features), "@label") for part in parts)
        labels = rows.select(pl.col("@label").unique().sort()).collect()["@label"].to_list()
        if cybercl.BENIGN not in labels and len(labels) > 1:
            raise cybercl.UserError(
                "Say which label marks harmless rows: --benign VALUE. "
                f"The labels are: {', '.join(labels[:40])}."
            )
        features = [column for column in features if cybercl.squash(column.name) not in self.keep]
        numeric = [column.name for column in features if column.kind == "number"]
        named = [column.name for column in features if LABELS.fullmatch(_key(column.name))]
        return (
            dict.fromkeys(numbering_rows(parts, numeric), "numbers the rows")
            | dict.fromkeys(named, "another label")
            | dict.fromkeys(restating_label(rows, features), "restates the label")
        )


def _key(name: str) -> str:
    return re.sub(r"\.\d+$|[\W_]", "", name.casefold())


def _listed(names: Names) -> set[str]:
    return {cybercl.squash(n) for n in (names.split(",") if isinstance(names, str) else names) if n}
