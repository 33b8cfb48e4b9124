"""One run: a protocol takes an entry through one replicate of a scenario."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from cybercl import registry
from cybercl.contracts import Setup
from cybercl.errors import RunError
from cybercl.parameters import resolve
from cybercl.running.entries import Entry
from cybercl.running.learner import Learner, Prediction
from cybercl.running.predictions import Columns, columns_of
from cybercl.running.result import Result, StrategyInfo, Tally, listed, machine
from cybercl.running.scoring import Scoresheet
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.scenarios.scenario import Scenario
from cybercl.specs import MetricSpec, ProtocolSpec
from cybercl.version import versions

# Done at import, this is done once and not again in every forked job.
StrategyInfo.model_rebuild()
Tally.model_rebuild()
versions()


@dataclass(frozen=True, eq=False)
class Run:
    board: ScenarioInfo
    protocol: ProtocolSpec
    entry: Entry
    metrics: Mapping[MetricSpec, str]
    """Each with the key of its code."""
    seed: int
    order: int = 0
    device: str = "cpu"
    key: str = ""
    predictions: bool = False
    """Each task's last predictions are wanted too."""
    debug: bool = False
    """It stays in one process, for a debugger's sake."""


def execute(frozen: Scenario, run: Run) -> tuple[Result, list[Columns]]:
    scenario = frozen.draw(run.seed, run.order)
    info, entry, classes = scenario.info, run.entry, len(scenario.classes)
    setup = Setup(len(scenario.features), classes, run.seed, run.device, info.max_state)
    values = resolve(entry.spec.load(), entry.settings, repr(entry.spec.name))
    given = {name: values[name] for name in entry.settings}
    trusted = run.debug or entry.package == registry.ENGINE
    learner = Learner(entry.spec, setup, given, entry.choice, trusted)
    protocol = run.protocol.load()
    rules = resolve(protocol, scenario.lock.recipe.protocol_settings, repr(run.protocol.name))

    sheet = Scoresheet(len(scenario), classes, list(run.metrics))
    last: dict[int, Columns] = {}
    for prediction in protocol(scenario, learner, **rules):
        if not isinstance(prediction, Prediction):
            raise RunError("A protocol must yield each item that learner.predict returns.")
        if info.in_time and prediction.rows.task <= info.tuning_periods:
            continue
        sheet.add(prediction)
        if run.predictions:
            last[prediction.rows.task] = columns_of(prediction)
    tally, cells, scores = sheet.finish(learner.labels)

    result = Result.model_construct(
        scenario=run.board,
        strategy=entry.info(scenario.lock, learner.rows_kept),
        seed=run.seed,
        order=run.order,
        key=run.key,
        metric_keys={spec.name: key for spec, key in run.metrics.items()},
        finished=time.time(),
        environment=versions() | machine() | {"device": run.device},
        seconds=round(learner.seconds, 4),
        state_bytes=learner.state_bytes(),
        scores=scores,
        tally=tally,
        cells={name: listed(each) for name, each in cells.items()},
    )
    return result, list(last.values())
