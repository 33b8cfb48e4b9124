"""``cybercl data``: list, fetch, import and audit datasets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cybercl.cli.options import Json, Settings, print_json

app = Typer(help="List, fetch, import and audit datasets.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The dataset.")]


@app.command()
def fetch(
    name: Name,
    scenario: Annotated[
        str | None, Option("--for", metavar="SCENARIO", help="Only the files that it needs.")
    ] = None,
    folder: Annotated[
        Path | None,
        Option("--from", metavar="DIR", help="Take the files, plain or .gz, from under a folder."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Download a published dataset, check it, and add it to the store."""
    from cybercl.data.fetching import fetch_data

    files = []
    if scenario:
        from cybercl.scenarios.recipe import find_recipe

        files = find_recipe(scenario).on(name).files
    print_json(fetch_data(name, files=files, folder=folder).labels)


@app.command("import")
def import_(
    name: Name,
    files: list[Path],
    reader: str | None = None,
    label: str | None = None,
    benign: list[str] | None = None,
    replace: bool = False,
    settings: Settings = None,
) -> None:
    """Store your own labelled files as a dataset."""
    from cybercl.data.importing import import_data
    from cybercl.parameters import parse_settings

    given = parse_settings(settings or [])
    done = import_data(
        name, files, reader=reader, label=label, benign=benign or (), replace=replace, **given
    )
    print_json(done.labels)
