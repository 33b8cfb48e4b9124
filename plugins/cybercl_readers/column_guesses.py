"""What a column of an unknown table holds, as far as its name and first values tell."""

import re
from typing import Any, Literal

import polars as pl

import cybercl

_SOURCE, _TARGET = "src|source|s|client|orig", "dst|dest|destination|d|ds|server|resp"
_SIDE = f"({_SOURCE}|{_TARGET}|local|remote)"
_LAYER = "(l4|tcp|udp|ip|ipv4|ipv6|eth|arp|id)"
_HOST = "(ip|ipv4|ipv6|addr|address|host)"
_PLACE = "(ip|ipv4|ipv6|mac|addr|address|host|port|pt|net|network|subnet|cidr|oui|asn?)"
_CLOCK = "(time|timestamp|stamp|date|datetime|ts|epoch)"
_EDGE = "(start|end|first|last|begin|stop)"
_UNIT = "(ms|us|ns|sec|seconds|milliseconds|microseconds|utc|relative|seen|switched|sysuptime)"
_THING = (
    "(host|computer|machine|device|sensor|node|agent|user|account|tenant|interface|iface|vlan"
    "|file|pcap|capture|dataset|domain)"
)
IDENTIFIER = re.compile(
    rf"{_LAYER}?{_SIDE}?(transport)?{_PLACE}{{1,2}}{_SIDE}?(number|num|no|int|dec)?"
    rf"|(ip|ipv6|eth){_SIDE}|id(orig|resp)[hp]|[sd][ap]|{_SIDE}(?<=...)"
    rf"|(flow|frame|event|unix|capture)?({_EDGE}|s|l)?{_CLOCK}{{1,2}}{_EDGE}?({_UNIT}|s)?"
    rf"|(flow|src2dst|dst2src|bidirectional)?{_EDGE}{_UNIT}{{1,2}}"
    rf"|(t|date|dateflow){_EDGE}(seen)?|te|(created|updated|received)at|unixn?secs"
    r"|(flow|session|conn|connection|community|event|record|u|uu|gu|sample|run|ip|pkseq)id"
    r"|index|idx|(row|frame|packet|pkt|line|record)(id|no|num|number)|row|(index)?level0|no"
    rf"|({_SIDE}|in|out|input|origin|pcap|capture|log)?{_THING}(name|id|path)?"
    r"|(tcp|udp|icmp)?(stream|seq|sequence)(id|index|no|num|number|raw|le)?|tcp(ackraw|nxtseq)"
    r"|(ip|tcp|udp|icmp)checksum|md5|sha1|sha256|hash|url|fqdn"
)
"""Whole names only: UNSW-NB15's ct_src_dport_ltm is a count, and a feature."""
FINGERPRINT = re.compile(
    r"(ip|min|max|s|d|src|dst)?ttl|ipv6hlim|[sd]win|tcpwin(dow)?(size|max)\w*|[sd]tcpb"
    r"|init(fwd|bwd)?winby\w+|fwdsegsizemin|minsegsizeforward"
)
"""Settings of a host's network stack. They are features, but tell hosts apart."""
MEANINGS: dict[Any, str] = {
    "source address": rf"(ip|ipv4)?({_SOURCE}){_HOST}{{0,2}}|ip({_SOURCE})|sa|idorigh",
    "destination address": rf"(ip|ipv4)?({_TARGET}){_HOST}{{0,2}}|ip({_TARGET})|da|idresph",
    "source port": rf"(l4|tcp)?({_SOURCE})(transport)?(port|pt)|sp|idorigp",
    "destination port": rf"(l4|tcp)?({_TARGET})(transport)?(port|pt)|dp|idrespp",
    "protocol": "(ip)?proto(col)?(type)?|pr",
    "seconds": "dur|duration|td",
}
ADDRESS = (
    r"^(\d{1,3}(\.\d{1,3}){3}([:/]\d+)?|[0-9a-f]{0,4}([:-][0-9a-f]{0,4}){5,7}|[0-9a-f:]*::.*)$"
)
NAME_OF_SOMETHING = (
    r"\.(pcap|pcapng|cap|csv|log|txt|json|exe|dll|apk|com|net|org|local|lan|internal)$|^\w+://"
)
WITH_UNIT = r"^[$€£]? ?[-+(]?[\d.,]+\)?( ?(%|[$€£]|[kmgµun]?(s|b|bps|bit|byte)s?|sec|[kmg]))?$"
CLOCK = r"^(\d+ days?,? )?\d+:\d\d"
ABOUT_TIME = re.compile("time|date|^ts|start|first|epoch")
ABOUT_DURATION = re.compile("dur|elapsed|length|delta|delay|interval|rtt|^td$|^age$")
LABELS = re.compile(
    r"(attack|class|binary|multi|detailed|true)?labels?|(is)?(attack|malicious|anomaly|benign)"
    r"|attack(type|cat|category|name|class|family|subtype)|(specific)?class|target|groundtruth"
)
PERHAPS_NAMES = re.compile("(sub)?(type|category|family)|traffic(type|category)|threat|malware")
YES, NO = r"1(\.0)?|true|malicious|attack|anomaly", r"0(\.0)?|false|benign|normal"


def key(name: str) -> str:
    return re.sub(r"\.\d+$|[\W_]", "", name.casefold())


def kind_of(cells: pl.Series) -> Literal["number", "text"]:
    return "number" if _numeric_share(_filled(cells)) >= 0.5 else "text"


def guess(cells: pl.Series, *, text: bool) -> cybercl.Column:
    """With ``text``, the cells are names even if they are numbers."""
    name, filled = key(cells.name), _filled(cells)
    share = 0 if text else _numeric_share(filled)
    kind = "number" if share >= 0.5 else "text"
    means = next((each for each, names in MEANINGS.items() if re.fullmatch(names, name)), None)

    def column(kind: Any, role: Any = "identifier", **more: Any) -> cybercl.Column:
        return cybercl.Column(name=cells.name, kind=kind, role=role, guessed=True, **more)

    if cybercl.numeric_share(cells) is None and not text:
        return column("text", "internal", why="empty")
    timely = kind == "text" or ABOUT_TIME.search(name) or _like_a_clock(filled)
    if timely and cybercl.is_time(filled):
        return column("time")
    if share < 1 and mostly(filled, ADDRESS):
        return column("address", means=means)
    if IDENTIFIER.fullmatch(name) or cells.name.startswith("Unnamed: "):
        return column(kind if share == 1 else "text", means=means)
    if kind == "text" and mostly(filled, CLOCK):
        if text or not ABOUT_DURATION.search(name):
            return column("text")
        kind = "number"
    if kind == "text" and (_seldom_repeats(filled) or mostly(filled, NAME_OF_SOMETHING)):
        return column("text")
    return column(
        kind,
        "feature",
        precise=True,
        means=None if kind == "text" and means == "seconds" else means,
    )


def label_columns(sample: pl.DataFrame) -> tuple[str | None, str | None]:
    """The column of labels and, if it says only yes or no, the one that names the attacks."""
    labels = [name for name in sample.columns if LABELS.fullmatch(key(name))]
    yes_or_no = [name for name in labels if _only(sample[name], f"{YES}|{NO}")]
    best = [name for name in labels if key(name) == "label"] or labels
    best = best if len(best) == 1 else yes_or_no
    if len(best) != 1:
        return None, None
    if best[0] not in yes_or_no:
        return best[0], None
    benign = sample[best[0]].str.strip_chars().str.contains(f"(?i)^({NO})$").fill_null(False)
    for name in [*labels, *(name for name in sample.columns if PERHAPS_NAMES.fullmatch(key(name)))]:
        cells = sample[name]
        named = not _only(cells, f"{YES}|{NO}") or _only(cells, NO)
        words = kind_of(cells) == "text" or not len(_filled(cells))
        if name != best[0] and named and words and _only(cells.filter(benign), f"({NO}).*"):
            return best[0], name
    return best[0], None


def mostly(cells: pl.Series, pattern: str) -> bool:
    return 2 * cells.str.contains(f"(?i){pattern}").sum() > len(cells)


def _only(cells: pl.Series, pattern: str) -> bool:
    return bool(_filled(cells.unique()).str.contains(f"(?i)^({pattern})$").all())


def _filled(cells: pl.Series) -> pl.Series:
    return cells.filter(~cybercl.is_placeholder(cells)).str.strip_chars()


def _numeric_share(cells: pl.Series) -> float:
    """In doubt a column is numeric: a wrong guess is then refused, and not quietly one-hot."""
    share = cybercl.numeric_share(cells)
    if share is None:
        return 1
    return 0.5 if share < 0.5 and cells.n_unique() > 10 and mostly(cells, WITH_UNIT) else share


def _like_a_clock(cells: pl.Series) -> bool:
    """Large numbers that mostly differ by little, as Unix times within a year or two do."""
    numbers = cells.cast(pl.Float64, strict=False).drop_nulls().sort().to_numpy()
    return bool(len(numbers) and 0.97 * numbers[-1] < numbers[len(numbers) // 5] < numbers[-1])


def _seldom_repeats(cells: pl.Series) -> bool:
    return cells.n_unique() >= max(0.9 * len(cells), 10)
