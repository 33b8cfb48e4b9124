"""Boards: the entries on one frozen scenario, with intervals, ranks and tests."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.results.entrants import Entrant, board_key, entrants_of
from cybercl.results.statistics import ALPHA, Interval, against_leader, intervals
from cybercl.running.result import Result, Track
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.score_names import higher_is_better, is_summary
from cybercl.storage import digest


@dataclass
class Row:
    entrant: Entrant
    id: str
    """Tells the row from the others on its board, and is safe in a path."""
    label: str
    metrics: dict[str, Interval]
    by_seed: dict[int, float]
    """The score that ranks the board."""
    seconds: float
    state_bytes: int | None
    rank: int | None = None
    p_value: float | None = None
    """Against the leader, Holm-corrected."""

    @property
    def tied(self) -> bool:
        """It cannot be told from the leader."""
        return self.p_value is not None and self.p_value >= ALPHA


@dataclass(frozen=True)
class Board:
    scenario: ScenarioInfo
    rank_by: str
    rows: list[Row]
    """Best first."""

    @property
    def tracks(self) -> dict[Track, list[Row]]:
        found = {
            track: [row for row in self.rows if row.entrant.strategy.track == track]
            for track in get_args(Track)
        }
        return {track: rows for track, rows in found.items() if rows}


def result_files(folder: Path) -> list[Path]:
    """The runs in a folder of results, or in a part of its ``runs`` folder."""
    return sorted((folder / "runs" if (folder / "runs").is_dir() else folder).rglob("seed-*.json"))


def read_results(folder: Path, *, cells: bool = True) -> list[Result]:
    """Every result in the folder. One that cannot be read is reported and skipped.

    Boards need no ``cells``, which are nine tenths of a result.
    """
    results = []
    for path in result_files(Path(folder)):
        try:
            result = Result.read(path)
            results.append(result if cells else result.model_copy(update={"cells": {}}))
        except (UserError, OSError) as error:
            note(f"Skipped a result. {error}")
    return results


def boards_of(results: Iterable[Result], rank_by: str | None = None) -> list[Board]:
    return ranked(entrants_of(results), rank_by)


def ranked(entrants: Iterable[Entrant], rank_by: str | None = None) -> list[Board]:
    """One board a fingerprint. One that does not measure ``rank_by`` keeps its own metric."""
    groups: dict[tuple[str, str, int, str], list[Entrant]] = defaultdict(list)
    for entrant in entrants:
        groups[board_key(entrant.scenario)].append(entrant)
    measured = {
        key: {name for entrant in group for name in entrant.runs[0].scores}
        for key, group in groups.items()
    }
    if rank_by and groups and rank_by not in (known := set().union(*measured.values())):
        raise UserError.unknown("metric", rank_by, known)
    boards = []
    for key, group in sorted(groups.items()):
        scenario = group[-1].scenario
        score = rank_by if rank_by and rank_by in measured[key] else scenario.rank_by
        if rank_by and score != rank_by:
            note(f"{scenario.title} does not measure {rank_by}, and stays ranked by {score}.")
        boards.append(_board(scenario, group, score))
    return boards


def rows_of(boards: Iterable[Board]) -> list[dict[str, Any]]:
    """The boards as JSON holds them."""
    return [
        {
            "scenario": board.scenario.name,
            "data": board.scenario.data,
            "synthetic": board.scenario.synthetic,
            "fingerprint": board.scenario.fingerprint,
            "orders": board.scenario.orders,
            "note": board.scenario.note,
            "strategy": strategy.name,
            "label": row.label,
            "track": strategy.track,
            "baseline": strategy.baseline,
            "rank_by": board.rank_by,
            "rank": row.rank,
            "p_value": row.p_value,
            "tied_with_leader": None if row.p_value is None else row.tied,
            "seeds": len(row.entrant.seeds),
            "seconds": row.seconds,
            "state_bytes": row.state_bytes,
            "stored_rows": strategy.stored_rows,
            "tuning_trials": strategy.tuning_trials,
            "parameters": strategy.parameters,
            **(asdict(row.entrant.credit) if row.entrant.credit else {}),
            "metrics": {name: each._asdict() for name, each in row.metrics.items()},
        }
        for board in boards
        for rows in board.tracks.values()
        for row in rows
        for strategy in [row.entrant.strategy]
    ]


def _board(scenario: ScenarioInfo, entrants: Sequence[Entrant], score: str) -> Board:
    rows = [_row(entrant, score) for entrant in entrants]
    labels = Counter(row.label for row in rows)
    for row in rows:
        if labels[row.label] > 1:
            row.label += f" #{row.id[-8:]}"
    sign = -1 if higher_is_better(score) else 1
    loss = {row.id: sign * row.metrics[score].mean if row.by_seed else np.inf for row in rows}
    rows.sort(key=lambda row: (loss[row.id], row.label))
    field = [row for row in rows if row.entrant.strategy.track == "ranked" and row.by_seed]
    for row in field:
        row.rank = 1 + sum(loss[other.id] < loss[row.id] for other in field)
    if field:
        p_values = against_leader(field[0].by_seed, [row.by_seed for row in field[1:]])
        for row, p_value in zip(field[1:], p_values, strict=True):
            row.p_value = p_value
    return Board(scenario, score, rows)


def _row(entrant: Entrant, score: str) -> Row:
    strategy, runs, seeds = entrant.strategy, entrant.runs, entrant.seeds
    shared = set(runs[0].scores).intersection(*(run.scores for run in runs))
    # The summaries of a breakdown, such as the forgetting of one attack type, would swamp a row.
    minor = {name for name in shared if "/" in name and is_summary(name) and name != score}
    names = [name for name in runs[0].scores if name in shared and name not in minor]
    values = np.array([[run.scores[name] for name in names] for run in runs])
    values = values.reshape(len(seeds), len(runs) // len(seeds), len(names)).mean(1)
    ranking = values[:, names.index(score)].tolist() if score in shared else []
    sizes = [run.state_bytes for run in runs if run.state_bytes is not None]
    changed = ", ".join(f"{key}={_short(value)}" for key, value in sorted(strategy.changed.items()))
    identity = entrant.credit.file if entrant.credit else strategy.parameters
    return Row(
        entrant,
        id=f"{strategy.name}.{digest(identity)[:8]}",
        label=f"{strategy.name} ({changed})" if changed else strategy.name,
        metrics=dict(zip(names, intervals(values), strict=True)),
        by_seed=dict(zip(seeds, ranking, strict=False)),
        seconds=round(sum(run.seconds for run in runs) / len(runs), 4),
        state_bytes=round(sum(sizes) / len(runs)) if len(sizes) == len(runs) else None,
    )


def _short(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value)
