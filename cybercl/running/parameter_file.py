"""The parameter file that ``cybercl tune`` writes and ``cybercl run`` takes."""

from typing import Any, ClassVar, Self

from pydantic import JsonValue

from cybercl.storage import Model, Stored


class Attempt(Model):
    values: dict[str, int | float]
    score: float | None
    """The mean validation score, negated if lower is better. None if the trial failed."""


class Tuned(Model):
    parameters: dict[str, JsonValue]
    score: float | None
    trials: int
    key: str
    """A digest of the strategy's code and fixed settings. Only the same ones resume it."""
    history: list[Attempt]

    @classmethod
    def best_of(cls, history: list[Attempt], fixed: dict[str, Any], key: str) -> Self:
        scored = [attempt for attempt in history if attempt.score is not None]
        best = max(scored, key=lambda attempt: attempt.score or 0, default=None)
        return cls(
            parameters=fixed | (best.values if best else {}),
            score=best.score if best else None,
            trials=len(history),
            key=key,
            history=history,
        )


class ParameterFile(Stored):
    noun: ClassVar[str] = "parameter file"

    scenarios: dict[str, str]
    """The fingerprint of each scenario whose training side was searched on."""
    seeds: int
    strategies: dict[str, Tuned]
