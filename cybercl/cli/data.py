"""``cybercl data``: list, fetch, import and audit datasets."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from cybercl.cli.options import Json, Settings, print_json
from cybercl.errors import UserError
from cybercl.tables import stdout

app = Typer(help="List, fetch, import and audit datasets.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The dataset.")]


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the datasets that are here, and those that can be fetched."""
    from cybercl.data import terminal

    entries = terminal.catalogue()
    print_json(entries) if as_json else stdout.print(terminal.catalogue_table(entries))


@app.command()
def show(name: Name, as_json: Json = False) -> None:
    """Show a dataset's terms and caveats, and audit its rows for repeats and shortcuts."""
    from cybercl.data import datasets, terminal
    from cybercl.data.audit import audit
    from cybercl.data.cards import cards

    card = cards().get(name)
    dataset = None if card and name not in datasets.present() else datasets.open_dataset(name)
    found = audit(dataset) if dataset else None
    if as_json:
        about = {"card": card, "dataset": dataset, "audit": found}
        synthetic = any(each and each.synthetic for each in (card, dataset))
        dumps = {key: value and value.model_dump() for key, value in about.items()}
        print_json({"name": name, "synthetic": synthetic} | dumps)
    else:
        stdout.print(terminal.portrait(name, card, dataset, found))


@app.command()
def fetch(
    names: Annotated[list[str], Argument(help="One dataset or more.")],
    scenario: Annotated[
        str | None, Option("--for", metavar="SCENARIO", help="Only the files that it needs.")
    ] = None,
    folder: Annotated[
        Path | None,
        Option(
            "--from", metavar="DIR", help="Take the files, plain or packed, from under a folder."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Download published datasets, check them, and add them to what is here."""
    from cybercl.data import terminal
    from cybercl.data.cards import cards
    from cybercl.data.fetching import fetch_data
    from cybercl.scenarios.recipe import find_recipe

    if unknown := [name for name in names if name not in cards()]:
        raise UserError.unknown("dataset to fetch:", unknown[0], cards())
    fetched = []
    for name in names:
        files = find_recipe(scenario).on(name).files if scenario else []
        fetched.append(dataset := fetch_data(name, files=files, folder=folder))
        if not as_json:
            stdout.print(terminal.receipt(dataset, cards()[name]))
    if as_json:
        dumps = [dataset.model_dump() for dataset in fetched]
        print_json(dumps if len(dumps) > 1 else dumps[0])


@app.command("import")
def import_(
    name: Annotated[str, Argument(help="What to call the dataset.")],
    files: Annotated[list[Path], Argument(help="Tables or sensors' logs; plain or compressed.")],
    reader: Annotated[
        str | None, Option(help="The format. Default: chosen by the content.")
    ] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column of labels.")] = None,
    benign: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="A harmless label. Repeatable. Default: benign, normal, 0."),
    ] = None,
    rules: Annotated[
        Path | None, Option(metavar="FILE", help="Label rows by address, port and time (TOML).")
    ] = None,
    alerts: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Label the flows that an eve.json alerts on. Repeatable."),
    ] = None,
    label_from: Annotated[
        str | None, Option(metavar="name|folder", help="Label rows by their file's name or folder.")
    ] = None,
    rename: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="Rename a label, or merge it into another. Repeatable."),
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="a,b,c", help="The column names of files without a header.")
    ] = None,
    encoding: Annotated[str | None, Option(help="Such as cp1252. Default: UTF-8.")] = None,
    settings: Settings = None,
    replace: Annotated[bool, Option("--replace", help="Replace a dataset of this name.")] = False,
    as_json: Json = False,
) -> None:
    """Store your own files as a dataset.

    Keys for --set:
      decimal=,         or . where a file leaves it open
      dates=day-first   or month-first, likewise
      keep=a,b          columns that are features, whatever they seem
      text=a,b          columns to read as text
      ignore=a,b        columns to leave out
      attempted=benign  cicflowmeter: or attack, or drop
    """
    from cybercl.data import terminal
    from cybercl.data.cards import cards
    from cybercl.data.importing import import_data
    from cybercl.parameters import parse_settings

    given = parse_settings(settings or [])
    if encoding:
        given["encoding"] = encoding
    if wrong := [pair for pair in rename or [] if not pair.partition("=")[2].strip()]:
        raise UserError(f"--rename takes OLD=NEW, such as portscan=scan, and got {wrong[0]!r}.")
    options: dict[str, Any] = {
        "reader": reader,
        "label": label,
        "benign": benign or (),
        "label_from": label_from,
        "rules": rules,
        "alerts": alerts or (),
        "rename": dict(pair.split("=", 1) for pair in rename or []),
        "columns": columns or (),
        "replace": replace,
    }
    if own := given.keys() & {"name", "files", *options}:
        raise UserError(f"{min(own)!r} is not given with --set. See cybercl data import --help.")
    dataset = import_data(name, files, **(options | given))
    if as_json:
        print_json(dataset.model_dump())
    else:
        stdout.print(terminal.receipt(dataset, cards().get(name)))
