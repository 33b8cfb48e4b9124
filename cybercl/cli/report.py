"""``cybercl report``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cybercl.cli import options


def report(
    scenario: Annotated[
        str | None, Option(metavar="X,Y", help="Scenarios or recipe paths. Default: all with runs.")
    ] = None,
    data: options.Data = None,
    metric: Annotated[
        str | None, Option(help="The score to show, such as accuracy. Default: the ranking one.")
    ] = None,
    jobs: options.Jobs = None,
    out: options.Out = Path("results"),
    json: options.Json = False,
) -> None:
    """Write a page on a scenario's shift and its effect on each strategy."""
    from cybercl.api.report import write_reports
    from cybercl.tables import print_line
    from cybercl.workers.opening import open_workers

    with open_workers(jobs) as workers:
        reports = write_reports(scenario, data, metric, out, workers)
    if json:
        options.print_json(reports)
    else:
        print_line("\n".join(each["page"] for each in reports))
