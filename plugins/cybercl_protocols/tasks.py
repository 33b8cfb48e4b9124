"""Learn a task, and be tested on all of them."""

from collections.abc import Iterator

from cybercl import Learner, Prediction, Scenario


def tasks(scenario: Scenario, learner: Learner) -> Iterator[Prediction]:
    tests = [scenario.rows(task, "test") for task in range(len(scenario))]
    for task in range(len(scenario)):
        learner.learn(scenario.rows(task, "train"))
        yield from learner.predict(*tests)
