"""``cybercl shift``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cybercl.cli import options


def shift(
    scenario: Annotated[str, Option(metavar="X", help="A scenario, or a recipe's path.")],
    data: options.Data = None,
    metric: Annotated[
        str | None, Option(metavar="A,B", help="Shift metrics. Default: all that suit.")
    ] = None,
    rows: Annotated[int, Option(help="The most training rows to take from a task.")] = 1000,
    settings: options.Settings = None,
    attacks_only: Annotated[bool, Option("--attacks-only", help="Leave benign rows out.")] = False,
    prune: Annotated[bool, Option("--prune", help="Leave redundant features out.")] = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    device: options.Device = "cpu",
    out: options.Out = Path("results"),
    json: options.Json = False,
) -> None:
    """Map how far apart a scenario's tasks are, or how far a stream drifts."""
    from cybercl.api.shift import shift_maps
    from cybercl.parameters import parse_settings
    from cybercl.reports.shift_files import as_json
    from cybercl.reports.shift_terminal import print_maps

    maps = shift_maps(
        scenario,
        metric,
        data=data,
        rows=rows,
        set=parse_settings(settings or []),
        attacks_only=attacks_only,
        prune=prune,
        jobs=jobs,
        cluster=cluster,
        device=device,
        out=out,
    )
    if json:
        options.print_json(as_json(maps))
    else:
        print_maps(maps)
