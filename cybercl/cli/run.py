"""``cybercl run``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cybercl.cli import options


def run(
    strategy: options.Strategies = None,
    scenario: options.Scenarios = None,
    data: options.Data = None,
    seeds: Annotated[int, Option(help="Replicates of each run.")] = 5,
    settings: options.Settings = None,
    params: Annotated[Path | None, Option(help="A parameter file from `cybercl tune`.")] = None,
    orders: Annotated[int, Option(help="Repeat in this many shuffled task orders.")] = 0,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    cluster: options.Cluster = None,
    device: options.Device = "cpu",
    out: options.Out = Path("results"),
    json: options.Json = False,
) -> None:
    """Run strategies on scenarios and write a leaderboard."""
    from cybercl.api.run import run_chosen
    from cybercl.parameters import parse_settings
    from cybercl.progress import note
    from cybercl.reports.publish import publish
    from cybercl.reports.terminal import print_boards
    from cybercl.results.boards import boards_of, rows_of
    from cybercl.running.grid import raise_failures
    from cybercl.workers.opening import open_workers

    values = parse_settings(settings or [])
    with open_workers(jobs, timeout, cluster) as workers:
        grid = run_chosen(
            strategy, scenario, data, seeds, values, params, orders, device, out, workers
        )
    boards = boards_of(grid.results)
    try:
        # Files first, since a closed pipe ends the command as soon as it prints.
        page = publish(out) if boards else None
    finally:
        options.print_json(rows_of(boards)) if json else print_boards(boards)
    if page:
        note(f"The leaderboard of all runs in {out}: {page}")
    raise_failures(grid.failures)
