"""The seven features of Kozik, Choraś and Keller (section 3.1), by source address and window."""

import numpy as np
import polars as pl

import cybercl

PROTOCOLS = ("tcp", "udp", "icmp")
_TEXT = pl.first().str.strip_chars().str.to_lowercase()
_PROTOCOL = (
    _TEXT.str.normalize("NFKC")
    .str.strip_suffix(".")
    .replace({"6": "tcp", "17": "udp", "1": "icmp"})
)
_PORT = pl.coalesce(
    _TEXT.str.extract("^0x(.+)").str.to_integer(base=16, strict=False).cast(pl.String),
    _TEXT.str.replace(r"[.,]0+$", ""),
)


def windows(flows: pl.LazyFrame, length: int) -> pl.DataFrame:
    """Groups in order of window and source. Windows of ``length`` µs count from the first flow.

    Sums are of integers and a tie goes to the first name, so the order of flows cannot matter.
    Columns are read one at a time and as integers, to spare memory.
    """

    def read(name: str) -> cybercl.Integers:
        return flows.select(name).collect().to_series().to_physical().to_numpy()

    time = read("StartTime")
    start = time.min()
    source, sources = _codes(flows, "SrcAddr", _TEXT)
    key = (time - start) // length * len(sources) + source
    order = key.argsort()
    key = key[order]
    fresh = _fresh(key)
    starts, group = np.flatnonzero(fresh), fresh.cumsum() - 1
    window, source = np.divmod(key[starts], len(sources))

    def pairs(name: str, spelling: pl.Expr) -> tuple[cybercl.Integers, cybercl.Flags, pl.Series]:
        """Each flow's value, sorted within its group, and whether it is new there."""
        code, values = _codes(flows, name, spelling)
        both = np.sort(group * len(values) + code[order])
        return both - group * len(values), _fresh(both), values

    def total(values: cybercl.Integers | cybercl.Flags) -> cybercl.Integers:
        return np.add.reduceat(values, starts, dtype=np.int64)

    count, size = np.diff(starts, append=len(key)), total(read("TotBytes")[order])
    addresses = total(pairs("DstAddr", _TEXT)[1])
    code, new, values = pairs("Dport", _PORT)
    ports = total(new & (values != "").to_numpy()[code])

    code, new, values = pairs("Proto", _PROTOCOL)
    uses = np.zeros_like(code)
    uses[new] = np.diff(np.flatnonzero(new), append=len(new))
    protocol = values.gather(-np.maximum.reduceat(uses * len(values) - code, starts) % len(values))

    code, labels = _codes(flows, "@label", pl.first())
    benign = (labels == cybercl.BENIGN).to_numpy()
    attack_first = np.minimum.reduceat((code + len(labels) * benign[code])[order], starts)
    return pl.DataFrame(
        {
            "flows": count,
            "bytes": size,
            "bytes per flow": size / count,
            "seconds per address": total(read("Dur")[order]) / (addresses * 1e6),
            "addresses": addresses,
            "ports": ports,
            **{f"proto={name}": (protocol == name).cast(pl.UInt8) for name in PROTOCOLS},
            "proto=other": (~protocol.is_in(PROTOCOLS)).cast(pl.UInt8),
            "SrcAddr": sources.gather(source),
            "@label": labels.gather(attack_first % len(labels)),
            "@time": pl.Series(start + window * length).cast(pl.Datetime("us")),
            "@window": window + 1,
            "@verified": total(read("@verified")[order]) > 0,
        }
    )


def _codes(flows: pl.LazyFrame, name: str, spelling: pl.Expr) -> tuple[cybercl.Integers, pl.Series]:
    """Each flow's place among the column's sorted values, and those values."""
    cells = flows.select(name).collect().to_series()
    written = cells.unique()
    meant = written.to_frame().select(spelling).to_series()
    places = meant.rank("dense").to_numpy().astype(np.int64) - 1
    return places[cells.cast(pl.Enum(written)).to_physical().to_numpy()], meant.unique().sort()


def _fresh(ordered: cybercl.Integers) -> cybercl.Flags:
    return np.concatenate([[True], ordered[1:] != ordered[:-1]])
