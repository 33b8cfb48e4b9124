"""Labels rows by who talked to whom and when, from a TOML file of rules."""

import ipaddress
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from cybercl.contracts import Integers
from cybercl.data import endpoints
from cybercl.errors import UserError
from cybercl.storage import Model

MAX_RULES = 1000
SIDES = {
    "source": ["source address"],
    "destination": ["destination address"],
    "address": ["source address", "destination address"],
    "source_port": ["source port"],
    "destination_port": ["destination port"],
    "port": ["source port", "destination port"],
    "protocol": ["protocol"],
    "time": ["time"],
}
"""For each condition, the columns of which one must meet it."""

Span = tuple[int, int]
"""From the first number up to, but not including, the second."""
Masks = NDArray[np.uint64]
"""A row for each value, with a bit for each rule that it meets."""


def _ports(given: int | str) -> Span:
    found = re.fullmatch(r"(\d+)(?: *- *(\d+))?", str(given))
    if not found or not int(found[1]) <= int(found[2] or found[1]) <= 65_535:
        raise ValueError(f'{given!r} is neither a port nor a range such as "8000-8100"')
    return int(found[1]), int(found[2] or found[1]) + 1


def _network(given: str) -> str:
    return str(ipaddress.ip_network(given.strip(), strict=False))


def _moment(given: datetime) -> datetime:
    return given.astimezone(UTC).replace(tzinfo=None) if given.tzinfo else given


def _midnight(given: Any) -> Any:
    return datetime.combine(given, time()) if type(given) is date else given


_ONE_OR_MORE = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
Networks = Annotated[
    list[Annotated[str, AfterValidator(_network)]], _ONE_OR_MORE, Field(min_length=1)
]
Ports = Annotated[list[Annotated[Span, BeforeValidator(_ports)]], _ONE_OR_MORE, Field(min_length=1)]
Moment = Annotated[datetime, BeforeValidator(_midnight), AfterValidator(_moment)]
Label = Annotated[str, Field(pattern=r"\S")]


class Rule(Model):
    """A row matches if it meets every condition that is given."""

    label: Label
    source: Networks = []
    destination: Networks = []
    address: Networks = []
    source_port: Ports = []
    destination_port: Ports = []
    port: Ports = []
    protocol: Annotated[list[int | str], _ONE_OR_MORE, Field(min_length=1)] = []
    start: Moment | None = None
    end: Moment | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _rest_comes_first(cls, value: Any, validate: Any) -> Any:
        if isinstance(value, dict) and "rest" in value:
            raise ValueError("rest = ... must stand at the top, above the first [[rule]]")
        return validate(value)

    @model_validator(mode="after")
    def _makes_sense(self) -> "Rule":
        if self.model_fields_set == {"label"}:
            raise ValueError("it has no condition. For all other rows, put rest = ... at the top")
        if self.start and self.end and self.end <= self.start:
            raise ValueError("its end is not after its start")
        return self

    @property
    def time(self) -> list[Span]:
        if not (self.start or self.end):
            return []
        ends = self.start or datetime.min, self.end or datetime.max
        start, end = ((each - datetime(1970, 1, 1)) // timedelta(microseconds=1) for each in ends)
        return [(start, end)]


class RuleFile(Model):
    rest: Label | None = None
    """The label of rows that nothing else labels, or "drop"."""
    rule: Annotated[list[Rule], _ONE_OR_MORE, Field(min_length=1, max_length=MAX_RULES)]


def read_rules(path: Path) -> RuleFile:
    try:
        return RuleFile.from_toml(path, "file of rules")
    except UserError as error:  # People count rules from 1.
        said = re.sub(r"(?<=[:;] rule)\.(\d+)", lambda found: f" {int(found[1]) + 1}", str(error))
        raise UserError(re.sub(r"(?<=[:;] rule )(\d+)\.", r"\1 ", said)) from error


class Matcher:
    """Tests a row against all rules at once, so that a hundred cost little more than one."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.all = _mask(range(len(rules)), len(rules))
        self.conditions: list[tuple[list[str], Masks, Callable[[pl.Series], Masks]]] = []
        for key, sides in SIDES.items():
            given = [getattr(rule, key) for rule in rules]
            if any(given):
                free = _mask((n for n, each in enumerate(given) if not each), len(rules))
                self.conditions.append((sides, free, _lookup(sides[0], given)))
        self.starts = _starts(n for r in rules for n in (*r.source, *r.destination, *r.address))
        self.needs = list(dict.fromkeys(side for sides, *_ in self.conditions for side in sides))

    def first(self, columns: Mapping[str, pl.Series], count: int) -> Integers:
        """For each row, the position of the first rule that it matches, or -1."""
        coded = {side: self._coded(side, columns[side]) for side in self.needs}
        masks = np.repeat(self.all[:, None], count, axis=1)
        for sides, free, lookup in self.conditions:
            tables = [(lookup(coded[side][0]) | free, coded[side][1]) for side in sides]
            for word, alive in enumerate(masks):
                alive &= reduce(np.bitwise_or, (table[:, word].take(at) for table, at in tables))
        first = np.full(count, -1)
        for word, alive in reversed(list(enumerate(masks))):
            bits = alive[hit := np.flatnonzero(alive)]
            first[hit] = 64 * word + np.bitwise_count(~bits & (bits - 1)).astype(int)
        return first

    def _coded(self, side: str, cells: pl.Series) -> tuple[pl.Series, Integers]:
        """Values to look up once each, and each row's position among them."""
        if side == "time":
            return cells, np.arange(len(cells))
        if side.endswith("port"):
            ports = endpoints.ports(cells).to_numpy().clip(-1, 65_536)
            return pl.Series(np.arange(-1, 65_537)), ports + 1
        cells = cells.cast(pl.String)
        # Most addresses are ruled out by how they start.
        near = cells.str.contains(self.starts) if side.endswith("address") else cells.is_not_null()
        near = near.fill_null(False)
        kept = cells.filter(near)
        values = kept.unique()
        positions = np.full(len(cells), len(values))
        positions[near.to_numpy()] = kept.cast(pl.Enum(values)).to_physical().to_numpy()
        return values.extend_constant("", 1), positions


def _starts(networks: Iterable[str]) -> str:
    """A pattern that every address in these networks matches."""
    starts = set()
    for network in map(ipaddress.ip_network, networks):
        octets = network[0].packed[: min(network.prefixlen // 8, 3)]
        starts.add("".join(rf"{n}\." for n in octets) if network.version == 4 else r"\w*:")
    return rf"^\s*(?:{'|'.join(sorted(starts))})" if len(starts) < 1000 else ""


def _mask(rules: Iterable[int], count: int) -> Masks:
    bits = np.zeros(-(-count // 64) * 64, bool)
    bits[list(rules)] = True
    return np.packbits(bits, bitorder="little").view("<u8")


class _Spans:
    """Cuts the numbers at the ends of all spans, and notes the rules that cover each piece."""

    def __init__(self, spans: Sequence[Sequence[Span]], dtype: Any = np.int64) -> None:
        self.cuts = np.unique(np.array([end for own in spans for s in own for end in s], dtype))
        self.masks = np.zeros((len(self.cuts) + 1, -(-len(spans) // 64)), np.uint64)
        for rule, own in enumerate(spans):
            for start, stop in self.cuts.searchsorted(np.array(own, dtype).reshape(-1, 2)) + 1:
                self.masks[start:stop, rule // 64] |= np.uint64(1 << rule % 64)

    def __call__(self, numbers: NDArray[Any]) -> Masks:
        return self.masks.take(self.cuts.searchsorted(numbers, "right"), axis=0)


def _lookup(side: str, given: Sequence[list[Any]]) -> Callable[[pl.Series], Masks]:
    if side.endswith("address"):
        return _Networks(given)
    if side == "protocol":
        named = [[endpoints.protocol(str(name)) for name in own] for own in given]
        codes = {name: code for code, name in enumerate({n for own in named for n in own})}
        by_code = _Spans([[(codes[name], codes[name] + 1) for name in own] for own in named])
        return lambda cells: by_code(
            endpoints.protocols(cells).replace_strict(codes, default=-1).to_numpy()
        )
    spans = _Spans(given)
    if side == "time":
        return lambda cells: spans(cells.to_physical().fill_null(-(2**63)).to_numpy())
    return lambda cells: spans(cells.to_numpy())


class _Networks:
    def __init__(self, given: Sequence[list[str]]) -> None:
        networks = [[ipaddress.ip_network(each) for each in own] for own in given]

        def spans(version: int) -> list[list[Span]]:
            return [
                [(int(n[0]), int(n[-1]) + 1) for n in own if n.version == version]
                for own in networks
            ]

        self.four, self.six = _Spans(spans(4)), _Spans(spans(6), object)

    def __call__(self, cells: pl.Series) -> Masks:
        masks = self._four(cells)
        if len(self.six.cuts) and len(rows := cells.str.contains(":", literal=True).arg_true()):
            masks[rows.to_numpy()] = self._six(cells.gather(rows))
        return masks

    def _four(self, cells: pl.Series) -> Masks:
        octets = cells.str.strip_chars().str.splitn(".", 4).struct.unnest()
        number = pl.lit(0, pl.Int64)
        for name in octets.columns:
            number = number * 256 + pl.col(name).cast(pl.UInt8, strict=False)
        return self.four(octets.select(number.fill_null(-1)).to_series().to_numpy())

    def _six(self, cells: pl.Series) -> Masks:
        numbers = np.full(len(cells), -1, object)
        for position, text in enumerate(cells):
            try:
                numbers[position] = int(ipaddress.IPv6Address(text.strip()))
            except ValueError:
                continue  # A MAC address, say.
        return self.six(numbers)
