"""The cost of B-ELLA's update at task 10 and at task 1,000, beside a batch refit of the basis."""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

import cybercl
from cybercl_ella.blind import BlindElla
from cybercl_ella.strategies import BalancedElla

ROWS = 500
REPEATS = 9


def task(index: int, features: int) -> cybercl.Task:
    rng = np.random.default_rng(index)
    y = (rng.random(ROWS) < 0.3).astype(np.int64)
    x = rng.standard_normal((ROWS, features)) + np.outer(y, rng.standard_normal(features))
    return cybercl.Task(index, x.astype(np.float32), y)


def batch_refit(learner: BalancedElla) -> None:
    """One round of batch multi-task learning: every task's code again, then the basis."""
    terms = [(learner.basis.encode(model), model) for model in learner.models.values()]
    a = sum(np.kron(np.outer(code, code), model.hessian) for code, model in terms)
    b = sum(np.kron(code, model.hessian @ model.theta) for code, model in terms)
    np.linalg.solve(a + len(terms) * learner.basis.lam * np.eye(len(b)), b)


def milliseconds(work: Callable[..., None], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return 1e3 * (time.process_time() - start)


def measure(features: int, k: int, number: int) -> tuple[float, float, float]:
    """The median update around that task (ms), its peak memory (MB) and a batch refit (ms)."""
    learner = BalancedElla(cybercl.Setup(features, 2, seed=0), k=k)
    last = number + REPEATS // 2
    times = [milliseconds(learner.learn, task(index, features)) for index in range(last)]
    new = task(last, features)
    tracemalloc.start()
    learner.learn(new)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return float(np.median(times[-REPEATS:])), peak, milliseconds(batch_refit, learner)


def wide(features: int, tasks: int) -> tuple[float, float]:
    """The time (s) and peak memory (MB) of b-ella-blind, which projects wide rows."""
    tracemalloc.start()
    learner = BlindElla(cybercl.Setup(features, 2, seed=0))
    spent = sum(milliseconds(learner.learn, task(index, features)) for index in range(tasks))
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return spent / 1e3, peak


def main() -> None:
    print("b-ella-blind, 2,000 features, 20 tasks: {:.1f} s, {:.0f} MB\n".format(*wide(2000, 20)))
    print("| features | k | task | update (ms) | ÷ task 10 | peak (MB) | batch refit ÷ update |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for features, k in (10, 2), (77, 2), (77, 5):
        costs = {number: measure(features, k, number) for number in (10, 1000)}
        for number, (update, peak, refit) in costs.items():
            print(
                f"| {features} | {k} | {number:,} | {update:.2f} | {update / costs[10][0]:.2f} "
                f"| {peak:.2f} | {refit / update:.1f} |"
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
