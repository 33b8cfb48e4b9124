"""The ``cybercl`` program. Commands import the engine only when called, to keep help quick."""

import errno
import sys
from typing import Annotated

import typer

from cybercl.cli import (
    data,
    leaderboard,
    listing,
    paper,
    plugin,
    report,
    run,
    scenario,
    shift,
    submit,
    tune,
    verify,
)
from cybercl.errors import RunError, UserError
from cybercl.version import VERSION

app = typer.Typer(
    help="Benchmarks for continual learning in cyberattack detection.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cybercl {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


app.command()(run.run)
app.command("list")(listing.listing)
app.add_typer(data.app, name="data")
app.add_typer(scenario.app, name="scenario")
app.command()(shift.shift)
app.command()(report.report)
app.command()(tune.tune)
app.command()(leaderboard.leaderboard)
app.command()(paper.paper)
app.add_typer(plugin.app, name="plugin")
app.command()(submit.submit)
app.command()(verify.verify)


def main() -> None:
    try:
        app()
    except (UserError, RunError, OSError) as error:
        from cybercl.progress import note

        note(f"Error: {_describe(error) if isinstance(error, OSError) else error}")
        sys.exit(1 if isinstance(error, RunError) else 2)


def _describe(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        place = error.filename or "This command's output or a temporary file"
        return f"{place}: {error.strerror}. Free some space, and run the command again."
    if error.filename:
        return f"{error.filename}: {error.strerror}. Check the path, and run the command again."
    return str(error)
