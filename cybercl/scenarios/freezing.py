"""Turns a recipe into a lock, and a lock back into rows."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from cybercl import registry
from cybercl.contracts import BENIGN, Integers
from cybercl.data.cards import cards
from cybercl.data.store import Dataset, Part
from cybercl.errors import UserError
from cybercl.parameters import resolve
from cybercl.scenarios.frozen import Frozen, Table
from cybercl.scenarios.hashing import at_most, rounded_logs, vector_hashes
from cybercl.scenarios.lock import Lock, ScenarioInfo, SourceFile
from cybercl.scenarios.plan import SIDES, Plan, Pool, Side
from cybercl.scenarios.recipe import Recipe
from cybercl.scenarios.source import Source
from cybercl.specs import GeneratorSpec, MetricSpec
from cybercl.storage import explain

FEW_ATTACKS = 10
"""With fewer test attacks, one row moves a task's detection rate by more than a tenth."""


def freeze(name: str, recipe: Recipe, dataset: Dataset, parts: list[Part]) -> Lock:
    ranking = registry.find(MetricSpec, recipe.rank_by)
    if ranking.reads == "confusion" and recipe.classes != "types":
        raise UserError(f'rank_by = "{recipe.rank_by}" needs classes = "types" in the recipe.')
    generate = registry.find(GeneratorSpec, recipe.generator).load()
    settings = resolve(generate, recipe.settings, f"the generator {recipe.generator!r}")
    source = Source(dataset, parts, recipe)
    for label in (label for group in recipe.same_class for label in group):
        if label not in source.labels[1:]:
            raise UserError.unknown("attack in 'same_class':", label, source.labels[1:])
    try:
        plan = _trimmed(generate(source, **settings))
    except ValidationError as error:
        raise UserError(f"{name} cannot be made from {dataset.name}: {explain(error)}") from error
    card = cards().get(dataset.name)
    info = ScenarioInfo(
        name=name,
        data=dataset.name,
        synthetic=dataset.synthetic,
        note=card.board_note if card else "",
        fingerprint="",
        rank_by=recipe.rank_by,
        tasks=[task.name for task in plan.tasks],
    )
    lock = Lock(
        scenario=info,
        recipe=recipe,
        sources=[SourceFile(file=part.file, sha256=part.sha256) for part in parts],
        features=source.features,
        bounds=(source.bounds[0].tolist(), source.bounds[1].tolist()),
        task_sizes=[],
        plan=plan,
    )
    frozen = Frozen(lock, _table(source, lock))
    _refuse_leaks(frozen)
    positions = frozen.positions(0)
    _refuse_unrankable(name, ranking, [frozen.table.label[rows] for rows in positions["test"]])
    return lock.model_copy(
        update={
            "scenario": info.model_copy(update={"fingerprint": frozen.fingerprint()}),
            "task_sizes": [len(rows) for rows in positions["train"]],
            "plan": plan.model_copy(update={"notes": [*plan.notes, *_cautions(frozen, positions)]}),
        }
    )


def replay(lock: Lock, dataset: Dataset) -> Frozen:
    """The lock's rows, checked against its fingerprint. Nothing is clustered again."""
    source = Source(dataset, lock.parts(dataset), lock.recipe)
    if missing := set(lock.features) - set(source.features):
        raise lock.mismatch(f"it lacks the feature {min(missing)!r}")
    frozen = Frozen(lock, _table(source, lock))
    if frozen.fingerprint() != lock.scenario.fingerprint:
        raise lock.mismatch("its values or labels do not give the lock's fingerprint")
    return frozen


def _trimmed(plan: Plan) -> Plan:
    """The plan without unused pools, and with no pool far larger than its tasks can draw."""
    pools = {}
    for name, pool in plan.pools.items():
        sides = {}
        for side in SIDES:
            takes = [getattr(task, side).get(name, 0) for task in plan.tasks]
            sides[side] = getattr(pool, side)
            if "all" not in takes and plan.split != "per-seed":
                sides[side] = at_most(sides[side], max(3 * sum(takes), 10_000))
        if any(name in task.train or name in task.test for task in plan.tasks):
            pools[name] = Pool(**sides)
    return plan.model_copy(update={"pools": pools})


def _table(source: Source, lock: Lock) -> Table:
    pools = lock.plan.pools.values()
    rows = np.unique(np.concatenate([getattr(pool, side) for pool in pools for side in SIDES]))
    if not len(rows):
        raise UserError(f"{lock.scenario.name} would have no rows. Raise its sizes in [settings].")
    if rows[-1] >= len(source):
        raise lock.mismatch("it has fewer rows")
    raw = source.values(rows, lock.features)
    logs = rounded_logs(raw)
    attacks = np.setdiff1d(source.label[rows], [0])
    labels = [BENIGN, *(source.labels[code] for code in attacks)]
    label = np.searchsorted(attacks, source.label[rows], side="right").astype(np.int32)
    window, verified = (
        None if values is None else values[rows]
        for values in map(source.column, ("@window", "@verified"))
    )
    return Table(rows, raw, logs, vector_hashes(logs), labels, label, window, verified)


def _refuse_leaks(frozen: Frozen) -> None:
    train, test = (
        frozen.table.vector[np.concatenate([pool[side] for pool in frozen.pools.values()])]
        for side in SIDES
    )
    if frozen.lock.plan.split == "fixed" and (both := len(np.intersect1d(train, test))):
        raise UserError(
            f"The generator {frozen.lock.recipe.generator!r} put {both:,} feature vectors on both "
            "sides. It must take the sides from Source.read."
        )


def _refuse_unrankable(name: str, ranking: MetricSpec, labels: list[NDArray[np.int32]]) -> None:
    if not any(ranking.measures(int((y > 0).sum()), int((y == 0).sum())) for y in labels):
        raise UserError(
            f"No task of {name} has the test rows that {ranking.name} needs "
            f"({' and '.join(ranking.needs)}), so nothing could be ranked. Make the tasks "
            "another way, or set 'rank_by'."
        )


def _cautions(frozen: Frozen, positions: dict[Side, list[Integers]]) -> Iterator[str]:
    table = frozen.table
    for number, rows in enumerate(positions["test"], 1):
        task = f"Task {number} ({frozen.info.tasks[number - 1]})"
        attacks = rows[table.label[rows] > 0]
        if len(attacks) < FEW_ATTACKS:
            yield f"{task} has {len(attacks)} test attacks, too few to measure."
        elif (distinct := len(np.unique(table.vector[attacks]))) < FEW_ATTACKS:
            yield f"{task}: its test attacks repeat only {distinct} distinct vectors."
        if len(attacks) == len(rows):
            yield f"{task} has no benign test rows, so MCC cannot be measured on it."
    if frozen.lock.plan.split == "time":
        train, test = (np.concatenate(positions[side]) for side in SIDES)
        again, attack = np.isin(table.vector[test], table.vector[train]), table.label[test] > 0
        yield (
            f"Split by time: the vectors of {again.sum():,} of {len(test):,} test rows also occur "
            f"in training, {again[attack].sum():,} of {attack.sum():,} test attacks among them."
        )
