"""Addresses, ports and protocols, each in one spelling, so that flows can be matched."""

import ipaddress
from collections.abc import Iterable

import polars as pl

from cybercl.data.datasets import Column, Meaning
from cybercl.data.labels import respell
from cybercl.errors import UserError

PROTOCOLS = {"1": "icmp", "6": "tcp", "17": "udp", "58": "icmp", "132": "sctp"}
PROTOCOLS |= dict.fromkeys(["icmp6", "icmpv6", "ipv6-icmp"], "icmp")  # As Zeek has it.


def protocol(text: str) -> str:
    text = text.strip().lower().removesuffix(".0")
    return PROTOCOLS.get(text, text)


def protocols(cells: pl.Series) -> pl.Series:
    return respell(cells.cast(pl.String), protocol)


def ports(cells: pl.Series) -> pl.Series:
    """Whole numbers, with -1 where there is none."""
    if cells.dtype == pl.String:
        text = cells.str.strip_chars()
        hexadecimal = text.str.extract("^0[xX](.+)").str.to_integer(base=16, strict=False)
        cells = text.cast(pl.Float64, strict=False).fill_null(hexadecimal)
    return cells.cast(pl.Int64, strict=False).fill_null(-1)


def addresses(cells: pl.Series) -> pl.Series:
    """Suricata writes every zero of an IPv6 address, and Zeek the short form."""

    def short(text: str) -> str:
        try:
            return str(ipaddress.ip_address(text))
        except ValueError:
            return text

    cells = cells.cast(pl.String).str.strip_chars()
    long = cells.filter(cells.str.contains(":", literal=True)).unique()
    return cells.replace({text: short(text) for text in long}) if len(long) else cells


def meaning_of(columns: Iterable[Column]) -> dict[Meaning, str]:
    """The first column with each meaning."""
    found: dict[Meaning, str] = {}
    for column in columns:
        if column.means:
            found.setdefault(column.means, column.name)
    return found


def lacking(file: object, what: Iterable[str], option: str) -> UserError:
    return UserError(
        f"{option} needs each row's {' and '.join(what)}, which no column of {file} is known to "
        "hold. A plain table may call them src_ip, dst_ip, src_port, dst_port, proto and time."
    )
