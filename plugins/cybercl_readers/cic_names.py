"""CICFlowMeter's columns under their 2018 names, and the other spellings in circulation."""

import re

_SIZES = ("Max", "Min", "Mean", "Std")
_GAPS = ("Mean", "Std", "Max", "Min")
_WAYS = ("Fwd", "Bwd")

FEATURES = [
    *("Flow Duration", "Tot Fwd Pkts", "Tot Bwd Pkts", "TotLen Fwd Pkts", "TotLen Bwd Pkts"),
    *(f"{way} Pkt Len {of}" for way in _WAYS for of in _SIZES),
    *("Flow Byts/s", "Flow Pkts/s"),
    *(f"Flow IAT {of}" for of in _GAPS),
    *(f"{way} IAT {of}" for way in _WAYS for of in ("Tot", *_GAPS)),
    *(f"{way} {of}" for of in ("PSH Flags", "URG Flags", "Header Len", "Pkts/s") for way in _WAYS),
    *(f"Pkt Len {of}" for of in ("Min", "Max", "Mean", "Std", "Var")),
    *(f"{flag} Flag Cnt" for flag in ("FIN", "SYN", "RST", "PSH", "ACK", "URG")),
    *("CWE Flag Count", "ECE Flag Cnt", "Down/Up Ratio", "Pkt Size Avg"),
    *(f"{way} Seg Size Avg" for way in _WAYS),
    *(f"{way} {of} Avg" for way in _WAYS for of in ("Byts/b", "Pkts/b", "Blk Rate")),
    *(f"Subflow {way} {of}" for way in _WAYS for of in ("Pkts", "Byts")),
    *("Init Fwd Win Byts", "Init Bwd Win Byts", "Fwd Act Data Pkts", "Fwd Seg Size Min"),
    *(f"{state} {of}" for state in ("Active", "Idle") for of in _GAPS),
]
ADDRESSES = ["Src IP", "Dst IP"]
# Not every release has these, so as default features they would keep releases from comparing.
ON_REQUEST = [
    *("Src Port", "Dst Port", "Protocol"),
    *("Fwd RST Flags", "Bwd RST Flags", "ICMP Code", "ICMP Type", "Total TCP Flow Time"),
]

_SHORT = {
    "fwd": "forward fw",
    "bwd": "backward bw",
    "pkt": "packet packets pkts",
    "byt": "byte bytes byts",
    "len": "length",
    "tot": "total",
    "cnt": "count",
    "avg": "average",
    "seg": "segment",
    "var": "variance",
    "blk": "bulk b",
    "flag": "flags",
    "cwe": "cwr",
    "src": "source",
    "dst": "destination",
    "ip": "addr address",
    "tot len": "totlen",
    "": "of per",
}
_KNOWN = [*FEATURES, *ADDRESSES, *ON_REQUEST, "Timestamp", "Label"]
_RENAMED = {"Total Connection Flow Time": "Total TCP Flow Time"}
_WORDS = {
    word: word for name in [*_KNOWN, *_RENAMED] for word in re.findall("[a-z]+", name.lower())
}
_WORDS |= {long: short for short, longs in _SHORT.items() for long in longs.split()}
_ANY_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
# A known word followed by nothing but known words, so that "avgpacketsize" comes apart rightly.
_WORD = re.compile(rf"(?:{_ANY_WORD})(?=(?:{_ANY_WORD}){{0,6}}(?![a-z]))|[^\W_]+")


def _words(name: str) -> tuple[str, ...]:
    """Releases differ in how they shorten and order a name's words, and in nothing else."""
    words = _WORD.findall(name.lower())
    return tuple(sorted(" ".join(_WORDS.get(word, word) for word in words).split()))


_BY_WORDS = {_words(name): name for name in _KNOWN}
_BY_WORDS |= {_words(other): name for other, name in _RENAMED.items()}


def standard(name: str) -> str | None:
    """The 2018 name of a column, if it is CICFlowMeter's."""
    return _BY_WORDS.get(_words(name))
