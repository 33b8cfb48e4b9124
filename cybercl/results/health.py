"""Whether a board can tell continual learners apart, by stated rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cybercl.results.census import Census
from cybercl.results.rows import Row
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.score_names import higher_is_better

CEILING, ROOM = 0.97, 0.01
LEAD, TWINS = 0.1, 0.5
FEW_ATTACKS = 400
"""With fewer, the 95% interval of a detection rate near one half is wider than ±0.05."""

Flag = Literal["saturated", "shortcut", "giveaway", "noisy"]
RULES: dict[Flag, str] = {
    "saturated": f"the leader has {CEILING} or more, or is within {ROOM} of the all-data bound",
    "shortcut": f"the leader is less than {LEAD} above a trivial baseline, or {TWINS:.0%} or more "
    "of the test attacks have a near twin in training",
    "giveaway": "one or two columns tell at least one attack from benign rows",
    "noisy": f"there are fewer than {FEW_ATTACKS} distinct test attacks",
}


class Best(NamedTuple):
    label: str
    score: float


@dataclass(frozen=True)
class Health:
    """In the scenario's own ``rank_by``. None where the entry or the census is not there."""

    leader: Best | None
    trivial: Best | None
    """The best ranked strategy that declares ``trivial``, other than flagging nothing."""
    bound: Best | None
    """The best strategy that keeps all data."""
    near_twins: float | None
    distinct_attacks: int | None
    giveaway: bool
    """The scenario's lock names columns that give an attack away."""

    @property
    def room(self) -> float | None:
        """The bound less the leader."""
        return _gap(self.bound, self.leader)

    @property
    def lead(self) -> float | None:
        """The leader less the best trivial baseline."""
        return _gap(self.leader, self.trivial)

    @property
    def flags(self) -> list[Flag]:
        """Those of ``RULES`` that are known to hold."""
        flags: list[Flag] = []
        at_bound = self.room is not None and abs(self.room) <= ROOM
        if at_bound or (self.leader and self.leader.score >= CEILING):
            flags.append("saturated")
        if (self.lead is not None and self.lead < LEAD) or (self.near_twins or 0) >= TWINS:
            flags.append("shortcut")
        if self.giveaway:
            flags.append("giveaway")
        if self.distinct_attacks is not None and self.distinct_attacks < FEW_ATTACKS:
            flags.append("noisy")
        return flags


def health_of(rows: Sequence[Row], scenario: ScenarioInfo, census: Census | None) -> Health:
    score = scenario.rank_by
    if not higher_is_better(score):  # The rules are for scores that rise to 1.
        rows = []
    ranked = [row for row in rows if row.section == "ranked"]
    trivial = [row for row in ranked if row.spec and row.spec.trivial and not row.spec.baseline]
    if all(row.strategy.baseline or row in trivial for row in ranked):
        ranked = []  # With no learner there, nothing leads the trivial baselines.
    return Health(
        leader=_best(ranked, score),
        trivial=_best(trivial, score),
        bound=_best([row for row in rows if row.section == "keeps-all"], score),
        near_twins=census.near_twins if census else None,
        distinct_attacks=census.distinct_attacks if census else None,
        giveaway=any(line.startswith("Giveaway:") for line in scenario.giveaways),
    )


def _best(rows: Sequence[Row], score: str) -> Best | None:
    found = [Best(row.label, row.metrics[score].mean) for row in rows if score in row.metrics]
    return max(found, key=lambda each: each.score, default=None)


def _gap(first: Best | None, second: Best | None) -> float | None:
    return round(first.score - second.score, 10) if first and second else None
