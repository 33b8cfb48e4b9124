"""What a board's health, its shift maps and its report show, in sentences."""

from collections.abc import Mapping, Sequence
from statistics import median

import numpy as np

from cybercl.contracts import Floats
from cybercl.reports.series import Series
from cybercl.reports.wording import counted, heading, number
from cybercl.results.boards import Board
from cybercl.results.health import RULES
from cybercl.score_names import higher_is_better
from cybercl.shift.record import Measure, ShiftMaps

SUPERSEDED = "Superseded: this scenario has since been frozen anew, and the board counts nowhere."
STRENGTHS = {0.6: "strongly", 0.3: "moderately", 0.1: "weakly"}
"""The words for a rank correlation of at least so much."""


def health(board: Board) -> dict[str, str]:
    """The figures that are known, by their names."""
    found, score = board.health, heading(board.scenario.rank_by)
    figures = {}
    if found.trivial:
        best = found.trivial
        margin = "" if found.lead is None else f" (the leader's margin is {number(found.lead)})"
        figures["Best trivial baseline"] = f"{best.label}, {score} {number(best.score)}{margin}"
    if found.bound and found.room is not None:
        figures["Room under the all-data bound"] = (
            f"{number(found.room)} ({found.bound.label}, {score} {number(found.bound.score)})"
        )
    if found.near_twins is not None:
        figures["Test attacks with a near twin in training"] = f"{100 * found.near_twins:.3g}%"
    if found.distinct_attacks is not None:
        figures["Distinct test attacks"] = f"{found.distinct_attacks:,}"
    return figures


def verdict(board: Board) -> str:
    """A rule cannot fire without its figure, so a board that lacks one is not cleared."""
    if board.health.flags:
        return ", ".join(board.health.flags).capitalize()
    return (
        "Not saturated, no shortcut, not noisy" if len(health(board)) == 4 else "Not fully measured"
    )


def cautions(board: Board) -> list[str]:
    """What limits the board's numbers, wherever they are shown."""
    lines = [SUPERSEDED] if board.superseded else []
    lines += filter(None, [board.scenario.note, *board.scenario.giveaways])
    flags = [flag for flag in board.health.flags if flag != "giveaway"]  # That is said above.
    return lines + [f"{flag.capitalize()}: {RULES[flag]}." for flag in flags]


def farthest(maps: ShiftMaps) -> list[str]:
    """For each measure, the two tasks or the period with the most shift."""
    names, lines = maps.scenario.tasks, []
    for shift in maps.maps.values():
        values = np.array(shift.values, float)
        values[np.triu_indices(len(values))] = np.nan  # That leaves later tasks on earlier ones.
        if (place := _extreme(values, shift)) is None:
            continue
        row, column = divmod(place, len(values))
        first, second = (f"{task + 1} ({names[task]})" for task in (row, column))
        if shift.directed:
            text = f"learning task {first} costs task {second} the most"
        else:
            text = f"tasks {second} and {first} are farthest apart"
        lines.append(f"{shift.title}: {text}, {_at(values, place)}")
    for curve in maps.drift.values():
        values = np.array(curve.from_warm_up[1:], float)
        if (place := _extreme(values, curve)) is not None:
            text = f"period {place + 1} ({names[place + 1]}) is farthest from the warm-up"
            lines.append(f"{curve.title}: {text}, {_at(values, place)}")
    return lines


def _extreme(values: Floats, measure: Measure) -> int | None:
    """The place of the most shift. None if no value stands out from the others."""
    known = values[~np.isnan(values)]
    if not known.any() or (len(known) > 1 and not np.ptp(known)):
        return None
    return int(np.nanargmax(-values if measure.similarity else values))


def _at(values: Floats, place: int) -> str:
    tied = np.count_nonzero(values == values.flat[place]) > 1
    return f"at {number(values.flat[place])}{' (others tie)' if tied else ''}."


def of_strategies(series: Sequence[Series]) -> list[str]:
    """Who leads, and where it is weakest or who forgets most."""
    leader = next((each for each in series if each.row.rank), None)
    if leader is None:
        return []
    score, scenario = heading(leader.metric), leader.row.scenario
    names, rank_by = scenario.tasks, scenario.rank_by
    best = number(leader.row.metrics[rank_by].mean)
    lines = [f"{leader.row.label} leads, with {heading(rank_by)} {best}."]
    if leader.in_time and not np.isnan(leader.over_time).all():
        sign = 1 if higher_is_better(leader.metric) else -1
        worst = np.nanargmin(sign * leader.over_time)
        value = number(leader.over_time[worst])
        lines.append(f"Its worst period is {worst} ({names[worst]}), with {score} {value}.")
    elif losses := [(each.losses[0], each) for each in series if each.losses]:
        loss, loser = max(losses, key=lambda pair: pair[0].lost)
        if loss.lost > 0:
            lines.append(
                f"The largest loss is that of {loser.row.label} on task {loss.task + 1} "
                f"({names[loss.task]}): {score} {number(loss.best)} at best, and "
                f"{number(loss.final)} at the end."
            )
    return lines


def of_correlations(effect: str, by_measure: Mapping[str, Sequence[float]]) -> str:
    """``by_measure`` has each entry's correlation, signed so that harm from shift is above 0."""
    medians = {title: median(values) for title, values in by_measure.items() if values}
    if not medians:
        return f"These runs cannot tell whether {effect} follows shift."
    title = max(medians, key=medians.__getitem__)
    over = counted(len(by_measure[title]), "entry", "entries")
    figure = f"a median rank correlation of {number(medians[title], 2)} over {over}"
    for least, word in STRENGTHS.items():
        if medians[title] >= least:
            return f"{effect.capitalize()} follows shift {word}. Closest is {title}, with {figure}."
    return f"{effect.capitalize()} does not follow shift here. Closest is {title}, with {figure}."
