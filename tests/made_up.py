"""Results with chosen scores, for testing what is built from results."""

import numpy as np

from cybercl.running.result import Result, StrategyInfo, Tally, result_path
from cybercl.running.scoring import from_counts
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.score_names import metric_specs
from cybercl.storage import digest


def scenario(name="toy", tasks=3, **changes):
    values = {
        "name": name,
        "data": "flows",
        "synthetic": False,
        "fingerprint": digest(name),
        "rank_by": "mcc",
        "tasks": [f"Task {index}" for index in range(tasks)],
    }
    return ScenarioInfo(**values | changes)


def result(name, seed=0, mcc=None, on=None, order=0, finished=0, skill=0.8, size=0, **strategy):
    on = on or scenario()
    tasks, draw = len(on.tasks), np.random.default_rng([seed, len(name)])
    seen = np.tri(tasks) * skill + 0.1
    learnt, tested = np.indices(seen.shape).reshape(2, -1).tolist()
    tally = Tally(
        attacks=[300] * tasks,
        benign=[700] * tasks,
        learnt=learnt,
        tested=tested,
        caught=draw.binomial(300, seen).ravel().tolist(),
        false_alarms=draw.binomial(700, 0.02, seen.size).tolist(),
    )
    values = {
        "name": name,
        "track": "ranked",
        "baseline": False,
        "stored_rows": 0,
        "package": "cybercl",
        "version": "1",
        "source_hash": digest(name),
        "parameters": strategy.get("changed", {}),
        "changed": {},
        "tuning_trials": 0,
    }
    return Result(
        scenario=on,
        strategy=StrategyInfo(**values | strategy),
        seed=seed,
        order=order,
        key="",
        finished=finished,
        environment={"device": "cpu"},
        seconds=len(name) / 10,
        state_bytes=1000 * 2 ** len(name) if size == 0 else size,
        scores=from_counts(tally, metric_specs())[1] | ({} if mcc is None else {"mcc": mcc}),
        tally=tally,
        cells={},
    )


def results(name, scores, **more):
    """One result a seed."""
    return [result(name, seed, mcc, **more) for seed, mcc in enumerate(scores)]


def save(out, results):
    paths = [result_path(out, r.scenario, r.strategy, r.seed, r.order) for r in results]
    for each, path in zip(results, paths, strict=True):
        each.write(path)
    return paths
