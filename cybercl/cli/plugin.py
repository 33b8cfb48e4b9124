"""``cybercl plugin``: start a strategy of your own, and check it."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from cybercl.cli.options import Json, Settings, print_json
from cybercl.errors import RunError
from cybercl.tables import stdout

app = typer.Typer(help="Start a strategy of your own, and check it.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The strategy's name.")]


@app.command()
def new(
    name: Name,
    avalanche: Annotated[bool, typer.Option("--avalanche", help="Build on Avalanche.")] = False,
) -> None:
    """Write ./NAME, an installable package with a working strategy, a test and a CI file."""
    from cybercl.authoring.scaffold import new_plugin

    method = next(new_plugin(name, avalanche).glob("*/method.py"))
    print(
        f"Wrote ./{name}. The strategy is in {method}. Next:\n"
        f"  pip install -e ./{name}\n"
        f"  cybercl plugin check {name}\n"
        f"  cybercl run --strategy {name}"
    )


@app.command()
def check(name: Name, settings: Settings = None, json: Json = False) -> None:
    """Check that an installed strategy keeps the rules. Each failure says how to mend it."""
    from rich.padding import Padding

    from cybercl.authoring.checks import CHECKS, CheckFailed, check_strategy
    from cybercl.parameters import parse_settings
    from cybercl.progress import printable, progress

    given = parse_settings(settings or [])
    report = []
    # What the strategy prints must not land in the report.
    with progress(f"Checking {name}", len(CHECKS)) as advance, redirect_stdout(sys.stderr):
        for each in CHECKS:
            try:
                check_strategy(name, each, given)
                report.append({"check": each, "passed": True})
            except CheckFailed as failed:
                report.append(
                    {"check": each, "passed": False, "fault": failed.fault, "mend": failed.mend}
                )
            advance(1)

    if json:
        print_json(report)
    else:
        for row in report:
            stdout.print("pass" if row["passed"] else "FAIL", row["check"])
            if not row["passed"]:
                stdout.print(Padding.indent(printable(f"{row['fault']}\n{row['mend']}"), 5))
    if failures := sum(not row["passed"] for row in report):
        raise RunError(f"{name} fails {failures} of {len(report)} checks.")
