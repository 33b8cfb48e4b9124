"""``cybercl scenario``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cybercl.cli import options

app = Typer(help="Inspect, write and freeze scenarios.", no_args_is_help=True)

Name = Annotated[str, Argument(help="A scenario's name, or a recipe's path.")]
Replace = Annotated[bool, Option("--replace", help="Overwrite the existing file.")]


@app.command()
def show(name: Name, data: options.Data = None, json: options.Json = False) -> None:
    """Show each task's make-up, its distinct rows, and the fingerprint."""
    from cybercl.reports.scenarios import print_composition
    from cybercl.scenarios.composition import composition
    from cybercl.scenarios.loading import load, open_scenario

    found = composition(load(open_scenario(name, data)))
    options.print_json(found) if json else print_composition(found)


@app.command()
def clusters(
    name: Annotated[str | None, Argument(help="A scenario whose k to show.")] = None,
    data: options.Data = None,
    label: Annotated[list[str] | None, Option(help="Only this label. Repeatable.")] = None,
    json: options.Json = False,
) -> None:
    """Show how well each attack clusters at each k, and the cluster sizes."""
    from dataclasses import asdict

    from cybercl.reports.scenarios import print_curves
    from cybercl.scenarios.drafting import cluster_curves

    title, curves = cluster_curves(name, data, label or [])
    if json:
        options.print_json({"data": title, "labels": [asdict(each) for each in curves]})
    else:
        print_curves(title, curves)


@app.command()
def new(
    name: Annotated[str, Argument(help="The new scenario's name.")],
    data: Annotated[str, Option(help="The dataset to make it from.")],
    shift: Annotated[
        str, Option(help="What changes: x (clusters), y (shares), xy, attacks, or time (a stream).")
    ] = "xy",
    tasks: Annotated[int | None, Option(help="Default: 8, or one an attack.")] = None,
    forgetting: Annotated[
        float | None, Option(help="Search for tasks on which fine-tuning loses so much MCC.")
    ] = None,
    jobs: options.Jobs = None,
    out: Annotated[Path | None, Option(help="A folder for the recipe. Default: the store.")] = None,
    replace: Replace = False,
) -> None:
    """Write a commented recipe that works as it is."""
    from cybercl.api.made_to_order import recipe_to_order
    from cybercl.errors import UserError
    from cybercl.progress import note, printable
    from cybercl.scenarios.drafting import new_recipe

    if forgetting is None:
        path = new_recipe(name, data, shift=shift, tasks=tasks, out=out, replace=replace)
    elif shift == "xy":
        path = recipe_to_order(
            name, data, forgetting, tasks=tasks, jobs=jobs, out=out, replace=replace
        )
    else:
        raise UserError("--forgetting chooses what shifts. Leave out --shift.")
    print(printable(path.read_text(encoding="utf-8")))
    note(f"Wrote {path}\nEdit it if you like, then: cybercl run --scenario {path if out else name}")


@app.command()
def freeze(name: Name, data: options.Data = None, replace: Replace = False) -> None:
    """Write the lock with which anyone who has the same files replays the scenario."""
    from cybercl.progress import printable
    from cybercl.scenarios.loading import freeze_scenario

    path, lock = freeze_scenario(name, data, replace=replace)
    lines = [lock.scenario.title, *lock.plan.notes, f"Fingerprint: {lock.scenario.fingerprint}"]
    print(printable("\n".join([*lines, f"Lock: {path}"])))
