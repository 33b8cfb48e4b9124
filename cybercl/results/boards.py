"""Boards: the rows on one frozen scenario, with ranks and differences from the leader."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np

from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.results.census import Census, read_census
from cybercl.results.health import Health, health_of
from cybercl.results.rows import Row, Section, board_key, rows_from
from cybercl.results.statistics import against_leader, intervals, paired
from cybercl.results.superseding import is_superseded
from cybercl.running.result import Result
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.score_names import higher_is_better, metric_of


@dataclass(frozen=True, eq=False)
class Board:
    scenario: ScenarioInfo
    rank_by: str
    rows: list[Row]
    """Best first, whatever their section."""
    superseded: bool = False
    """Its scenario has since been frozen anew."""
    census: Census | None = None

    @property
    def title(self) -> str:
        return self.scenario.title + (" (superseded)" if self.superseded else "")

    @cached_property
    def sections(self) -> dict[Section, list[Row]]:
        """Those that have rows, in the order in which they are shown."""
        found: dict[Section, list[Row]] = {section: [] for section in get_args(Section)}
        for row in self.rows:
            found[row.section].append(row)
        return {section: rows for section, rows in found.items() if rows}

    @property
    def shown(self) -> list[Row]:
        """The rows section by section."""
        return [row for rows in self.sections.values() for row in rows]

    @property
    def leader(self) -> Row | None:
        return next((row for row in self.rows if row.rank), None)

    @cached_property
    def health(self) -> Health:
        return health_of(self.rows, self.scenario, self.census)

    @property
    def covers(self) -> str:
        """A sentence on what the intervals take into account."""
        if self.census is None:
            return "Intervals cover what differs between seeds."
        if self.census.redraws:
            return "Intervals cover the draw of rows and the strategy's own randomness."
        return (
            "Every seed scores the same rows, so intervals cover the randomness of training "
            "alone, and not the test sample."
        )


def result_files(folder: Path) -> list[Path]:
    """The runs in a folder of results, or in a part of its ``runs`` folder."""
    return sorted((folder / "runs" if (folder / "runs").is_dir() else folder).rglob("seed-*.json"))


def read_results(folder: Path, *, cells: bool = True) -> list[Result]:
    """Every result in the folder. One that cannot be read is reported and skipped.

    Boards need only the ranking metric's ``cells``. The others are nine tenths of a result.
    """
    results = []
    for path in result_files(Path(folder)):
        try:
            result = Result.read(path)
            ranking = metric_of(result.scenario.rank_by)
            kept = {name: each for name, each in result.cells.items() if cells or name == ranking}
            results.append(result.model_copy(update={"cells": kept}))
        except (UserError, OSError) as error:
            note(f"Skipped a result. {error}")
    return results


def boards_of(
    results: Iterable[Result], rank_by: str | None = None, folders: Sequence[Path] = ()
) -> list[Board]:
    return ranked(rows_from(results), rank_by, folders)


def ranked(
    rows: Sequence[Row], rank_by: str | None = None, folders: Sequence[Path] = ()
) -> list[Board]:
    """One board a fingerprint. One that does not measure ``rank_by`` keeps its own metric.

    ``folders`` are where the rows were read, and may hold a board's census and its lock.
    """
    groups: dict[tuple[str, str, int, str], list[Row]] = defaultdict(list)
    measured: dict[tuple[str, str, int, str], set[str]] = defaultdict(set)
    for row in rows:
        groups[board_key(row.scenario)].append(copy.copy(row))
        measured[board_key(row.scenario)].update(row.runs[0].scores)
    known = set().union(*measured.values())
    if rank_by and groups and rank_by not in known:
        raise UserError.unknown("metric", rank_by, known)
    boards = []
    for key, group in sorted(groups.items()):
        # An unverified file has no say in how the board is described.
        scenario = ([row for row in group if not row.unverified] or group)[-1].scenario
        score = rank_by if rank_by and rank_by in measured[key] else scenario.rank_by
        if rank_by and score != rank_by:
            note(f"{scenario.title} does not measure {rank_by}, and stays ranked by {score}.")
        _tell_apart(group)
        _rank(group, score)
        superseded = is_superseded(scenario, rows, folders)
        boards.append(Board(scenario, score, group, superseded, read_census(scenario, folders)))
    return boards


def rows_of(boards: Iterable[Board]) -> list[dict[str, Any]]:
    """The boards as JSON holds them."""
    return [_as_json(board, row) for board in boards for row in board.shown]


def _as_json(board: Board, row: Row) -> dict[str, Any]:
    scenario, strategy = board.scenario, row.strategy
    mean, low, high = row.difference or (None, None, None)
    return {
        "scenario": scenario.name,
        "data": scenario.data,
        "synthetic": scenario.synthetic,
        "fingerprint": scenario.fingerprint,
        "orders": scenario.orders,
        "note": scenario.note,
        "superseded": board.superseded,
        "health": " ".join(board.health.flags),
        "strategy": strategy.name,
        "label": row.label,
        "track": strategy.track,
        "section": row.section,
        "baseline": strategy.baseline,
        "rank_by": board.rank_by,
        "rank": row.rank,
        "difference": mean,
        "difference_low": low,
        "difference_high": high,
        "p_value": row.p_value,
        "tied_with_leader": None if low is None else row.level,
        "seeds": len(row.seeds),
        "seconds": row.seconds,
        "state_bytes": row.state_bytes,
        "stored_rows": strategy.stored_rows,
        "tuning_trials": strategy.tuning_trials,
        "parameters": strategy.parameters,
        **(asdict(row.credit) if row.credit else {}),
        "metrics": {name: each._asdict() for name, each in row.metrics.items()},
    }


def _tell_apart(rows: Sequence[Row]) -> None:
    """Rows with one label get a mark, except that a lone verified one keeps its name."""
    labels = Counter(row.label for row in rows)
    verified = Counter(row.label for row in rows if row.credit and row.credit.verified)
    own = Counter(row.label for row in rows if not row.credit)
    for row in rows:
        if labels[row.label] == 1:
            continue
        if not row.credit and own[row.label] == 1:
            row.label += " (yours)"
        elif not (row.credit and row.credit.verified and verified[row.label] == 1):
            row.label += f" #{row.id[-8:]}"


def _rank(rows: list[Row], score: str) -> None:
    """Sorts the rows, and compares those of the ranked section."""
    sign = -1 if higher_is_better(score) else 1
    loss = dict.fromkeys(rows, np.inf)
    for row in rows:
        if row.has(score):
            values = row.scores([score])
            row.by_seed = dict(zip(row.seeds, values[:, 0].tolist(), strict=True))
            row.metrics = row.metrics | {score: intervals(values)[0]}
            loss[row] = sign * row.metrics[score].mean
    rows.sort(key=lambda row: (loss[row], row.label))
    field = [row for row in rows if row.section == "ranked" and row.by_seed]
    for row in field:
        row.rank = 1 + sum(loss[other] < loss[row] for other in field)
    if field:
        leader, *others = field
        p_values = against_leader(leader.by_seed, [row.by_seed for row in others])
        for row, p_value in zip(others, p_values, strict=True):
            row.difference, row.p_value = paired(row.by_seed, leader.by_seed), p_value
