"""Labels the flows on which a detector raised an alert."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

import polars as pl

from cybercl.data import endpoints
from cybercl.data.files import File
from cybercl.data.opening import alerts_in

ENDS = ["source address", "source port", "destination address", "destination port"]
UNITS = {"seconds": 1e6, "milliseconds": 1e3, "microseconds": 1}
SLACK = timedelta(seconds=2)
"""By how much two sensors may differ on when a flow was."""
UNKNOWN_DURATION = timedelta(minutes=5)


class Alerts:
    """The alerts of some logs, with one label for each flow: that of its gravest alert."""

    def __init__(self, files: Sequence[File]) -> None:
        alerts = pl.concat(alerts_in(file) for file in files)
        keys = _key({name: alerts[name] for name in (*ENDS, "protocol")})
        alerts = alerts.with_columns(key=keys).sort("rank", "label")
        alone = pl.when(pl.col("flow id").is_null()).then("end").alias("alone")
        self.flows = alerts.group_by("flow id", "key", alone, maintain_order=True).agg(
            pl.col("label").first(), pl.col("start").min(), pl.col("end").max()
        )
        self.timed = self.flows.drop_nulls(["start", "end"]).sort("start", maintain_order=True)

    @staticmethod
    def needs(has: Sequence[str]) -> list[str]:
        return ["flow id"] if "flow id" in has else [*ENDS, "time"]

    def labels(self, columns: Mapping[str, pl.Series]) -> pl.Series:
        """Each row's label, or null. Rows of the alerts' own sensor are matched by its id."""
        if "flow id" in columns:
            own = self.flows.drop_nulls("flow id").unique("flow id", keep="first")
            return columns["flow id"].replace_strict(
                own["flow id"], own["label"], default=None, return_dtype=pl.String
            )
        start = columns["time"]
        end = columns.get("end", start + UNKNOWN_DURATION)
        for unit in UNITS.keys() & columns.keys():
            length = (columns[unit].cast(pl.Float64) * UNITS[unit]).cast(pl.Int64, strict=False)
            end = start + length.fill_null(0).cast(pl.Duration("us"))
        rows = pl.DataFrame({"key": _key(columns), "from": start, "to": end.fill_null(start)})
        rows = rows.with_row_index().join(self.timed, on="key", how="semi").drop_nulls()
        rows = rows.with_columns(pl.col("to") + SLACK).sort("to")
        found = rows.join_asof(
            self.timed, left_on="to", right_on="start", by="key", check_sortedness=False
        ).filter(pl.col("end") + SLACK >= pl.col("from"))
        labels = pl.repeat(None, len(start), dtype=pl.String, eager=True)
        return labels.scatter(found["index"], found["label"])


def _key(columns: Mapping[str, pl.Series]) -> pl.Series:
    """The two ends of each flow, in either direction: an alert may be on the reply."""
    ends = []
    for address, port in (ENDS[:2], ENDS[2:]):
        number = endpoints.ports(columns[port]).clip(lower_bound=0)
        if "protocol" in columns:  # Sensors put ICMP's type and code in the ports, or do not.
            number = number.set(endpoints.protocols(columns["protocol"]) == "icmp", 0)
        ends.append(endpoints.addresses(columns[address]) + " " + number.cast(pl.String))
    both = pl.min_horizontal(ends), pl.max_horizontal(ends)
    return pl.select(pl.concat_str(both, separator=" ")).to_series()
