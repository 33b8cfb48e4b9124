"""``cybercl plugin``: start a strategy of your own, and check it."""

from typing import Annotated

import typer

from cybercl.cli.options import Json, Settings, Timeout, print_json
from cybercl.errors import RunError, UserError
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
def check(
    name: Name, settings: Settings = None, timeout: Timeout = None, json: Json = False
) -> None:
    """Check that an installed strategy keeps the rules. Each failure says how to mend it."""
    from rich.padding import Padding

    from cybercl import registry
    from cybercl.authoring.checks import report
    from cybercl.parameters import parse_settings
    from cybercl.progress import printable, progress
    from cybercl.specs import StrategySpec
    from cybercl.workers.jobs import Failure, Job
    from cybercl.workers.opening import open_workers

    given = parse_settings(settings or [])
    with open_workers(1, timeout) as workers, progress(f"Checking {name}"):
        [(_, outcomes)] = workers.run([Job(report, (registry.find(StrategySpec, name), given))])
    if isinstance(outcomes, Failure):
        raise (UserError if outcomes.by_user else RunError)(f"{name}: {outcomes.message}")
    if json:
        print_json(outcomes)
    else:
        for each in outcomes:
            stdout.print({True: "pass", False: "FAIL", None: "skip"}[each["passed"]], each["check"])
            details = [each.get(key) for key in ("remark", "traceback", "fault", "mend")]
            for text in filter(None, details):
                stdout.print(Padding.indent(printable(text.rstrip()), 5))
    if failures := sum(each["passed"] is False for each in outcomes):
        raise RunError(f"{name} fails {failures} of {len(outcomes)} checks.")
