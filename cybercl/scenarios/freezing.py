"""Turns a recipe into a lock."""

from collections.abc import Iterator

import numpy as np
from pydantic import ValidationError

from cybercl import registry
from cybercl.data.cards import cards
from cybercl.data.datasets import Dataset, Part
from cybercl.errors import UserError
from cybercl.parameters import resolve
from cybercl.scenarios.fingerprint import fingerprint, terms_of
from cybercl.scenarios.giveaways import giveaways
from cybercl.scenarios.hashing import at_most
from cybercl.scenarios.lock import Lock, ScenarioInfo, SourceFile
from cybercl.scenarios.plan import SIDES, Plan, Pool
from cybercl.scenarios.recipe import DEFAULT_PROTOCOL, Recipe
from cybercl.scenarios.row_store import read_rows
from cybercl.scenarios.scaling import Zoom
from cybercl.scenarios.scenario import Scenario
from cybercl.scenarios.source import Source
from cybercl.score_names import check_score, metric_of
from cybercl.specs import GeneratorSpec, MetricSpec, ProtocolSpec
from cybercl.storage import explain

FEW_ATTACKS = 10
"""With fewer test attacks, one row moves a task's detection rate by more than a tenth."""


def freeze(
    name: str,
    recipe: Recipe,
    dataset: Dataset,
    parts: list[Part],
    zoom: Zoom | None = None,
    plan: Plan | None = None,
) -> Scenario:
    """Seed 0 of the new scenario, with its lock. Give a lock's ``zoom`` to make it again.

    A ``plan`` takes the place of the generator's.
    """
    ranking = registry.find(MetricSpec, metric_of(recipe.rank_by))
    if ranking.reads == "confusion" and recipe.classes != "types":
        raise UserError(f'rank_by = "{recipe.rank_by}" needs classes = "types" in the recipe.')
    protocol = registry.find(ProtocolSpec, recipe.protocol_name)
    resolve(protocol.load(), recipe.protocol_settings, f"the protocol {protocol.name!r}")
    source = Source(dataset, parts, recipe, zoom)
    plan = _trimmed(plan) if plan else _generated(name, recipe, source)
    if recipe.hide:
        hidden = recipe.model_copy(update={"drop": [*recipe.drop, *recipe.hide]})
        source = Source(dataset, parts, hidden, zoom)
        plan = _without_twins(plan, source)
    card = cards().get(dataset.name)
    info = ScenarioInfo(
        name=name,
        data=dataset.name,
        synthetic=dataset.synthetic,
        note=card.board_note if card else "",
        giveaways=giveaways(source, plan.all_rows()),
        fingerprint="",
        rank_by=recipe.rank_by,
        tasks=[task.name for task in plan.tasks],
        max_state=recipe.max_state,
        protocol=protocol.name,
    )
    lock = Lock(
        scenario=info,
        recipe=recipe,
        sources=[SourceFile(file=part.file, sha256=part.sha256) for part in parts],
        features=source.features,
        bounds=(source.bounds[0].tolist(), source.bounds[1].tolist()),
        zoom=source.zoom,
        binary=recipe.scaling == "none" and source.binary,
        task_sizes=[0] * len(plan.tasks),
        plan=plan,
    )
    draft = Scenario(lock, read_rows(source, lock))
    terms = terms_of(name, recipe, draft.sizes())
    known = protocol.terms or protocol.name == DEFAULT_PROTOCOL
    check_score(recipe.rank_by, terms.in_time if known else None)
    stated = vars(terms) | {"fingerprint": fingerprint(draft)}
    sizes = stated.pop("labelled")
    lock = lock.model_copy(update={"scenario": info.model_copy(update=stated), "task_sizes": sizes})
    draft = Scenario(lock, draft.store)
    _refuse_leaks(draft)
    _refuse_unrankable(draft, ranking)
    noted = plan.model_copy(update={"notes": [*plan.notes, *_cautions(draft)]})
    return Scenario(lock.model_copy(update={"plan": noted}), draft.store)


def _generated(name: str, recipe: Recipe, source: Source) -> Plan:
    generate = registry.find(GeneratorSpec, recipe.generator).load()
    settings = resolve(generate, recipe.settings, f"the generator {recipe.generator!r}")
    for label in (label for group in recipe.same_class for label in group):
        if label not in source.labels[1:]:
            raise UserError.unknown("attack in 'same_class':", label, source.labels[1:])
    try:
        return _trimmed(generate(source, **settings))
    except ValidationError as error:
        raise UserError(f"{name} cannot be made from {source.name}: {explain(error)}") from error


def _trimmed(plan: Plan) -> Plan:
    """The plan without unused pools, and with no pool far larger than its tasks can draw."""
    takes: dict[tuple[str, str], list[int | str]] = {}
    for task in plan.tasks:
        for side in SIDES:
            for name, count in getattr(task, side).items():
                takes.setdefault((name, side), []).append(count)
    pools = {}
    for name, pool in plan.pools.items():
        sides = {side: getattr(pool, side) for side in SIDES}
        for side in SIDES:
            counts = takes.get((name, side), [])
            if "all" not in counts and plan.split != "per-seed":
                sides[side] = at_most(sides[side], max(3 * sum(map(int, counts)), 10_000))
        if any((name, side) in takes for side in SIDES):
            pools[name] = Pool(**sides)
    return plan.model_copy(update={"pools": pools})


def _without_twins(plan: Plan, source: Source) -> Plan:
    """The plan without the test rows that look like a training row in the source's features."""
    if plan.split != "fixed":
        return plan
    trained = source.read(np.concatenate([pool.train for pool in plan.pools.values()])).vector
    pools, lost = {}, 0
    for name, pool in plan.pools.items():
        test = source.read(pool.test)
        twin = np.isin(test.vector, trained)
        pools[name], lost = Pool(train=pool.train, test=test.rows[~twin]), lost + int(twin.sum())
        if twin.all() and len(twin):
            raise UserError(
                f"Without the features in 'hide', every test row of {name!r} equals a training "
                "row. Use 'drop', which makes the tasks anew."
            )
    said = f"{lost:,} test rows are left out: without the hidden features they equal training rows."
    return plan.model_copy(
        update={"pools": pools, "notes": [*plan.notes, said] if lost else plan.notes}
    )


def _refuse_leaks(scenario: Scenario) -> None:
    if scenario.lock.plan.split != "fixed":
        return
    train, test = (
        scenario.store.vector[np.concatenate([pool[side] for pool in scenario.pools.values()])]
        for side in SIDES
    )
    if both := len(np.intersect1d(train, test)):
        raise UserError(
            f"The generator {scenario.lock.recipe.generator!r} put {both:,} feature vectors on "
            "both sides. It must take the sides from Source.read."
        )


def _refuse_unrankable(scenario: Scenario, ranking: MetricSpec) -> None:
    for rows in scenario.scored_rows():
        attacks = int(np.count_nonzero(rows.y))
        if ranking.measures(attacks, len(rows) - attacks) and rows.truth.has(ranking.needs):
            return
    raise UserError(
        f"No task of {scenario.info.name} has the test rows that {ranking.name} needs "
        f"({' and '.join(ranking.needs)}), so nothing could be ranked. Make the tasks "
        "another way, or set 'rank_by'."
    )


def _cautions(scenario: Scenario) -> Iterator[str]:
    if scenario.info.in_time:
        attacks = [int(np.count_nonzero(rows.y)) for rows in scenario.scored_rows()]
        if empty := attacks.count(0):
            yield (
                f"{empty} of the {len(attacks)} scored periods have no attack, so only their false "
                "alarms are measured."
            )
        return
    for rows in scenario.scored_rows():
        task = f"Task {rows.task + 1} ({scenario.info.tasks[rows.task]})"
        vectors = rows.vector[rows.y > 0]
        if len(vectors) < FEW_ATTACKS:
            yield f"{task} has {len(vectors)} test attacks, too few to measure."
        elif (distinct := len(np.unique(vectors))) < FEW_ATTACKS:
            yield f"{task}: its test attacks repeat only {distinct} distinct vectors."
        if len(vectors) == len(rows):
            yield f"{task} has no benign test rows, so MCC cannot be measured on it."
    if scenario.lock.plan.split == "time":
        store, tasks = scenario.store, range(len(scenario))
        train, test = (
            np.concatenate([scenario.rows(task, side).positions for task in tasks])
            for side in SIDES
        )
        again, attack = np.isin(store.vector[test], store.vector[train]), store.label[test] > 0
        yield (
            f"Split by time: the vectors of {again.sum():,} of {len(test):,} test rows also occur "
            f"in training, {again[attack].sum():,} of {attack.sum():,} test attacks among them."
        )
