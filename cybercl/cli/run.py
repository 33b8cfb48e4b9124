"""``cybercl run``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cybercl.cli import options


def run(
    strategy: options.Strategies = None,
    scenario: options.Scenarios = None,
    suite: Annotated[str | None, Option(help="A named set of boards, such as core.")] = None,
    data: options.Data = None,
    seeds: Annotated[int, Option(help="Replicates of each run.")] = 5,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=A,B", help="Set a parameter, or run each value. Repeatable."),
    ] = None,
    params: Annotated[Path | None, Option(help="A parameter file from `cybercl tune`.")] = None,
    orders: Annotated[int, Option(help="Repeat in this many shuffled task orders.")] = 0,
    fresh: Annotated[bool, Option("--fresh", help="Run again what could be reused.")] = False,
    predictions: Annotated[
        bool, Option("--predictions", help="Save every test row's score as Parquet.")
    ] = False,
    debug: Annotated[
        bool, Option("--debug", help="Run afresh in this process, with a working debugger.")
    ] = False,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    cluster: options.Cluster = None,
    device: options.Device = "cpu",
    out: options.Out = Path("results"),
    json: options.Json = False,
) -> None:
    """Run strategies on scenarios and write a leaderboard."""
    from cybercl.api.leaderboard import would_stand
    from cybercl.api.run import run_and_publish
    from cybercl.parameters import parse_sweep
    from cybercl.progress import note
    from cybercl.reports.terminal import print_boards
    from cybercl.results.boards import rows_of
    from cybercl.running.grid import raise_failures

    boards, failures = run_and_publish(
        strategy,
        scenario,
        suite=suite,
        data=data,
        seeds=seeds,
        sweep=parse_sweep(settings or []),
        params=params,
        orders=orders,
        fresh=fresh,
        predictions=predictions,
        debug=debug,
        jobs=jobs,
        timeout=timeout,
        cluster=cluster,
        device=device,
        out=out,
    )
    if json:
        options.print_json(rows_of(boards))
    else:
        print_boards(boards)
    for line in would_stand(boards):
        note(line)
    if boards:
        note(f"The leaderboard of all runs in {out}: {out / 'index.html'}")
    raise_failures(failures)
