"""Options and output that several commands share."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
Strategies = Annotated[str | None, Option(metavar="A,B", help="Strategies. Default: all.")]
Scenarios = Annotated[
    str | None, Option(metavar="X,Y", help="Scenarios or recipe paths. Default: all with data.")
]
Data = Annotated[str | None, Option(help="The dataset. Default: the best one present.")]
Out = Annotated[Path, Option(help="The folder of results.")]
Jobs = Annotated[int | None, Option(min=1, help="Jobs at a time. Default: one for each core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to work on.")]
Device = Annotated[str, Option(help="Where torch computes: cpu or cuda.")]
Timeout = Annotated[float | None, Option(min=0.001, help="Seconds after which a run fails.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set a parameter. Repeatable.")
]


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))
