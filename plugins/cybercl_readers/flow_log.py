"""What the readers of sensors' flow logs share: a fixed list of fields, and how to write one."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import polars as pl

import cybercl
from cybercl_readers.column_guesses import key
from cybercl_readers.plain_table import PlainTable

TCP_FLAGS = "FSRPAUEC"
"""From the lowest bit up."""
PROTOCOLS = {"1": "icmp", "6": "tcp", "17": "udp", "58": "icmp6", "132": "sctp"}


def numbers(*names: str) -> list[cybercl.Column]:
    return [cybercl.Column(name=name) for name in names]


def words(*names: str, **more: Any) -> list[cybercl.Column]:
    return [cybercl.Column(name=name, kind="text", **more) for name in names]


def times(*names: str) -> list[cybercl.Column]:
    return [cybercl.Column(name=name, kind="time", role="identifier") for name in names]


def five_tuple(
    source: str, port: str, target: str, target_port: str, protocol: str
) -> list[cybercl.Column]:
    return [
        cybercl.Column(name=source, kind="address", role="identifier", means="source address"),
        cybercl.Column(name=port, role="identifier", means="source port"),
        cybercl.Column(name=target, kind="address", role="identifier", means="destination address"),
        cybercl.Column(name=target_port, role="identifier", means="destination port"),
        cybercl.Column(name=protocol, kind="text", means="protocol"),
    ]


class FlowLog(PlainTable):
    """Fields that are not listed are read only if they hold labels, or if ``keep`` names them."""

    FIELDS: ClassVar[list[cybercl.Column]]
    MARKS: ClassVar[list[str]]
    """Lists of fields, parted by spaces. A header that has all of one list is of this format."""

    @classmethod
    def claims(cls, header: Sequence[str]) -> int:
        has = set(map(key, header))
        return 10 if any(has >= set(map(key, marks.split())) for marks in cls.MARKS) else 0

    @staticmethod
    def recognises(file: cybercl.File) -> int:
        return 0

    def column(self, cells: pl.Series, text: bool) -> cybercl.Column | None:
        known = next((each for each in self.FIELDS if key(each.name) == key(cells.name)), None)
        if not known or known.role != "feature":
            return known
        if known.kind == "number" and cybercl.numeric_share(cells) is None:
            return words(known.name, role="internal", why="empty", guessed=True)[0]
        return words(known.name)[0] if text else known

    def clean(self, batch: cybercl.Batch) -> None:
        fields = [column for column in self.FIELDS if column.name in batch.rows]
        addresses = [column.name for column in fields if column.kind == "address"]
        clocks = [column.name for column in fields if column.kind == "time"]
        if addresses and clocks and batch.rows[clocks[0]].has_nulls():  # A row of totals, say.
            bare = pl.all_horizontal(pl.col(clocks).is_null(), pl.col(addresses) == "")
            named = batch.rows.select(pl.any_horizontal(pl.col(addresses) != "").any()).item()
            batch.drop(bare & named, "neither a time nor an address, and so no flow")
        for column in fields:
            if column.means == "protocol":
                self.respell(batch, column.name, lambda text: PROTOCOLS.get(key(text), text))

    @staticmethod
    def respell(batch: cybercl.Batch, name: str, spelling: Callable[[str], str]) -> None:
        if name in batch.rows and batch.rows[name].dtype == pl.String:
            batch.rows = batch.rows.with_columns(cybercl.respell(batch.rows[name], spelling))


def flag_letters(text: str, base: int) -> str:
    """TCP flags that are written as a number, as letters."""
    try:
        bits = int(text, base)
    except ValueError:
        return ""
    return "".join(letter for bit, letter in enumerate(TCP_FLAGS) if bits >> bit & 1)
