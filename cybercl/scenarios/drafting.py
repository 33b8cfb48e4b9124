"""Help with writing a recipe: a first draft, and the evidence for choosing k."""

import json
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from cybercl import registry
from cybercl.data.datasets import open_dataset
from cybercl.errors import UserError
from cybercl.progress import printable, progress
from cybercl.scenarios.giveaways import giveaways, identifying
from cybercl.scenarios.loading import choose, source_of
from cybercl.scenarios.plan import ClusterCurves
from cybercl.scenarios.recipe import Recipe, own_folder, recipes
from cybercl.scenarios.source import Source
from cybercl.specs import GeneratorSpec
from cybercl.storage import write_text

NO_DROP = '# drop = ["a feature"]  # `cybercl data show` names those that give the label away'


def new_recipe(
    name: str,
    data: str,
    *,
    shift: str = "xy",
    tasks: int | None = None,
    out: Path | None = None,
    replace: bool = False,
    draft: Callable[[Source, list[str]], str] | None = None,
) -> Path:
    """Writes a recipe for the dataset, and returns its path.

    ``draft`` writes its body in the generator's place, given the source and the dropped features.
    """
    if tasks is not None and not 1 <= tasks <= 1000:
        raise UserError(f"tasks must be from 1 to 1,000, and is {tasks}.")
    path = Path(out or own_folder(), f"{registry.check_name('scenario', name)}.toml")
    if any(each.name == name and each.shipped for each in recipes()):
        raise UserError(f"{name} is a published scenario. Choose another name.")
    if path.exists() and not replace:
        raise UserError(f"{path} exists. Choose another name, or add --replace.")
    generator = generator_with("draft")
    with progress("Drafting"):
        dropped = identifying(_whole(data, generator), open_dataset(data))
        source = _whole(data, generator, dropped)
        body = draft(source, dropped) if draft else generator.load("draft")(source, shift, tasks)
        remarks = giveaways(source, np.arange(len(source)))
    lines = [
        "# Edit freely: the first run freezes this recipe. After a later edit, run",
        f"# `cybercl scenario freeze {name} --replace`, which starts a new board.",
        f"summary = {_toml(f'Tasks made from {data}')}",
        f"data = {_toml([data])}",
        f"drop = {_toml(dropped)}  # they identify a row, host or time" if dropped else NO_DROP,
    ]
    for remark in remarks:
        lines += textwrap.wrap(printable(remark), 80, initial_indent="# ", subsequent_indent="#   ")
    write_text(path, "\n".join([*lines, body]))
    return path


def cluster_curves(
    scenario: str | None, data: str | None, labels: Sequence[str] = ()
) -> tuple[str, list[ClusterCurves]]:
    """The dataset's title, and curves for a recipe's clustered labels or for every attack."""
    if scenario:
        file, data = choose(scenario, data)
        recipe = file.on(data)
        generator, settings = registry.find(GeneratorSpec, recipe.generator), recipe.settings
        if not generator.curves:
            raise UserError(f"{scenario} is made by {generator.name!r}, which does not cluster.")
        source = source_of(file, data)
    elif data:
        generator, settings = generator_with("curves"), {}
        source = _whole(data, generator)
    else:
        raise UserError("Name a scenario, or a dataset with --data.")
    with progress("Clustering"):
        curves = generator.load("curves")(source, settings, labels)
    return data + (" (synthetic)" if open_dataset(data).synthetic else ""), curves


def generator_with(part: str) -> GeneratorSpec:
    """Cybercl's own generators come first, so installing a plugin changes no draft."""
    able = [spec for spec in registry.specs(GeneratorSpec) if getattr(spec, part)]
    return min(able, key=lambda spec: registry.release_of(spec)[0] != registry.ENGINE)


def _whole(data: str, generator: GeneratorSpec, drop: Sequence[str] = ()) -> Source:
    dataset = open_dataset(data)
    return Source(dataset, dataset.parts, Recipe(generator=generator.name, drop=list(drop)))


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
