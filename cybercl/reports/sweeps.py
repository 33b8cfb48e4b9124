"""Entries that differ in one setting, as the score against that setting."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from cybercl.reports import wording
from cybercl.reports.charts import Line, Lines
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.storage import digest

LOG_SPAN = 10
"""Values that span this factor get a logarithmic axis."""


def sweeps(board: Board, rows: Sequence[Row]) -> list[Lines]:
    """A chart for each setting that varies, with a line for each value of the other settings."""
    rows = [row for row in rows if board.rank_by in row.metrics]
    charts = []
    for key in sorted({key for row in rows for key in row.strategy.changed}):
        groups: dict[str, dict[str, Row]] = defaultdict(dict)
        for row in rows:
            strategy = row.strategy
            others = {name: value for name, value in strategy.parameters.items() if name != key}
            value = json.dumps(strategy.parameters.get(key))
            groups[digest(strategy.name, strategy.package, others)].setdefault(value, row)
        if varying := [group for group in groups.values() if len(group) > 1]:
            charts.append(_chart(board, key, varying))
    return charts


def _chart(board: Board, key: str, groups: Sequence[dict[str, Row]]) -> Lines:
    values = {text: json.loads(text) for group in groups for text in group}
    numbers = {text: value for text, value in values.items() if type(value) in (int, float)}
    order = [*sorted(numbers, key=numbers.__getitem__), *sorted(values.keys() - numbers.keys())]
    if len(numbers) == len(values):
        places, ticks = numbers, []
    else:
        places = {text: place for place, text in enumerate(order)}
        ticks = [_name(values[text]) for text in order]
    lines = []
    for group in groups:
        texts = [text for text in order if text in group]
        scores = [group[text].metrics[board.rank_by] for text in texts]
        strategy = group[texts[0]].strategy
        others = [f"{name}={_name(v)}" for name, v in strategy.changed.items() if name != key]
        lines.append(
            Line(
                f"{strategy.name} ({', '.join(others)})" if others else strategy.name,
                x=[places[text] for text in texts],
                y=[score.mean for score in scores],
                low=[score.low for score in scores],
                high=[score.high for score in scores],
            )
        )
    log = not ticks and 0 < LOG_SPAN * min(places.values()) <= max(places.values())
    return Lines(key, wording.heading(board.rank_by), lines, ticks, log=log)


def _name(value: Any) -> str:
    if value is None:
        return "unset"
    return value if isinstance(value, str) else json.dumps(value)
