"""Any labelled table. Names and values decide which columns are features."""

import re
from collections.abc import Sequence
from typing import Literal

import polars as pl

import cybercl
from cybercl_readers.leaks import numbering_rows, restating_label

_SIDE = "(src|dst|dest|source|destination|s|d|ds|client|server|orig|resp|local|remote)"
_LAYER = "(l4|tcp|udp|ip|ipv4|ipv6|eth|arp|id)"
_PLACE = "(ip|ipv4|ipv6|mac|addr|address|host|port|pt)"
_CLOCK = "(time|timestamp|stamp|date|datetime|ts|epoch)"
_EDGE = "(start|end|first|last|begin|stop)"
_UNIT = "(ms|us|ns|sec|seconds|milliseconds|microseconds|utc|relative|seen|switched|sysuptime)"
IDENTIFIER = re.compile(
    rf"{_LAYER}?{_SIDE}?(transport)?{_PLACE}{{1,2}}{_SIDE}?(number|num|no|int|dec)?"
    rf"|(ip|ipv6|eth){_SIDE}|id(orig|resp)[hp]|[sd][ap]|{_SIDE}(?<=...)"
    rf"|(flow|frame|event|unix|capture)?({_EDGE}|s|l)?{_CLOCK}{{1,2}}{_EDGE}?({_UNIT}|s)?"
    rf"|(flow|src2dst|dst2src|bidirectional)?{_EDGE}{_UNIT}{{1,2}}"
    rf"|(t|date|dateflow){_EDGE}(seen)?|te|(created|updated|received)at|unixn?secs"
    r"|(flow|session|conn|connection|community|event|record|u|uu|gu)id"
    r"|index|idx|row(id|no|num|number)?|(index)?level0|no"
)
"""Whole names only: UNSW-NB15's ct_src_dport_ltm is a count, and a feature."""
ADDRESS = r"^(\d{1,3}(\.\d{1,3}){3}(:\d+)?|[0-9a-f]{0,4}([:-][0-9a-f]{0,4}){5,7}|[0-9a-f:]*::.*)$"
WITH_UNIT = r"^[$€£]? ?[-+(]?[\d.,]+\)?( ?(%|[$€£]|[kmgµun]?(s|b|bps|bit|byte)s?|sec|[kmg]))?$"
ABOUT_TIME = re.compile("time|date|^ts|start|first|epoch")
LABELS = re.compile(
    r"(attack|class|binary|multi|detailed|true)?labels?|(is)?(attack|malicious|anomaly|benign)"
    r"|attack(type|cat|category|name|class|family|subtype)|(specific)?class|target|groundtruth"
)

Names = str | list[str]


class PlainTable:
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
        filled = cells.str.strip_chars().replace("", None).drop_nulls()
        share = 0 if cybercl.squash(name) in self.text else _numeric_share(filled)
        kind: Literal["number", "text"] = "number" if share >= 0.5 else "text"
        if cybercl.squash(name) in self.keep:
            return cybercl.Column(name=name, kind=kind, precise=True)
        if (kind == "text" or ABOUT_TIME.search(key) or _like_a_clock(filled)) and cybercl.is_time(
            filled
        ):
            return cybercl.Column(name=name, kind="time", role="identifier")
        if share < 1 and _mostly(filled, ADDRESS):
            return cybercl.Column(name=name, kind="address", role="identifier")
        if IDENTIFIER.fullmatch(key) or name.startswith("Unnamed: "):
            return cybercl.Column(name=name, kind=kind if share == 1 else "text", role="identifier")
        if kind == "text" and (_seldom_repeats(filled) or _mostly(filled, r"^\d\d?:\d\d")):
            return cybercl.Column(name=name, kind="text", role="identifier")
        return cybercl.Column(name=name, kind=kind, precise=True)

    def review(self, parts: list[pl.LazyFrame], features: list[cybercl.Column]) -> dict[str, str]:
        rows = pl.concat(part.select(*(c.name for c in features), "@label") for part in parts)
        labels = rows.select(pl.col("@label").unique().sort()).collect()["@label"].to_list()
        if cybercl.BENIGN not in labels and len(labels) > 1:
            raise cybercl.UserError(
                "Say which label marks harmless rows: --benign VALUE. "
                f"The labels are: {', '.join(labels[:40])}. If they have none, say --benign ''."
            )
        features = [column for column in features if cybercl.squash(column.name) not in self.keep]
        numeric = [column.name for column in features if column.kind == "number"]
        named = [column.name for column in features if LABELS.fullmatch(_key(column.name))]
        return (
            dict.fromkeys(numbering_rows(parts, numeric), "numbers the rows")
            | dict.fromkeys(named, "another label")
            | dict.fromkeys(restating_label(rows, features), "restates the label")
        )


def _numeric_share(cells: pl.Series) -> float:
    """In doubt a column is numeric: a wrong guess is then refused, and not quietly one-hot."""
    share = cybercl.numeric_share(cells)
    if share is None:
        return 1
    return 0.5 if share < 0.5 and cells.n_unique() > 10 and _mostly(cells, WITH_UNIT) else share


def _like_a_clock(cells: pl.Series) -> bool:
    """Large numbers that differ by little, as Unix times within a year or two do."""
    numbers = cells.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    return bool(len(numbers) and 0.97 * numbers.max() < numbers.min() < numbers.max())


def _mostly(cells: pl.Series, pattern: str) -> bool:
    return 2 * cells.str.contains(f"(?i){pattern}").sum() > len(cells)


def _seldom_repeats(cells: pl.Series) -> bool:
    return cells.n_unique() >= max(0.9 * len(cells), 10)


def _key(name: str) -> str:
    return re.sub(r"\.\d+$|[\W_]", "", name.casefold())


def _listed(names: Names) -> set[str]:
    return {cybercl.squash(n) for n in (names.split(",") if isinstance(names, str) else names) if n}
