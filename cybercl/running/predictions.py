"""Each scored row's last prediction, as a Parquet file beside the run's result."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cybercl.errors import UserError
from cybercl.running.learner import Prediction
from cybercl.running.result import Result
from cybercl.running.scoring import outcome_of
from cybercl.scenarios.scenario import Scenario
from cybercl.storage import NewerFormatError, digest, replacing

FORMAT = 1

Columns = dict[str, NDArray[Any]]


def columns_of(prediction: Prediction) -> Columns:
    rows, scenario = prediction.rows, prediction.rows.scenario
    outcome = outcome_of(rows.truth, prediction.probabilities)
    return {
        "task": np.full(len(rows), scenario.sequence[rows.task], np.int32),
        "source_row": scenario.store.rows[rows.positions],
        "label": rows.y,
        "attack_type": scenario.store.label[rows.positions],
        "score": outcome.score,
        "flagged": outcome.flagged,
        "predicted": prediction.probabilities.argmax(1),
    }


def predictions_path(result_path: Path) -> Path:
    return result_path.with_suffix(".predictions.parquet")


def write_predictions(
    path: Path, result: Result, scenario: Scenario, tasks: Sequence[Columns]
) -> None:
    import polars as pl

    frame = pl.concat(map(pl.DataFrame, tasks)).sort("task", "source_row")
    names = pl.Series(scenario.store.labels, dtype=pl.Enum(scenario.store.labels))
    frame = frame.with_columns(attack_type=names.gather(frame["attack_type"]))
    marks = {"cybercl.format": str(FORMAT), "cybercl.run": _run_of(result)}
    packed = io.BytesIO()  # Polars would report a full disk as a fault in the format.
    frame.write_parquet(packed, metadata=marks)
    with replacing(path) as scratch:
        scratch.write_bytes(packed.getbuffer())


def belong_to(path: Path, result: Result | None) -> bool:
    """Whether the file holds that run's predictions. One that is not ours is an error."""
    if not path.exists():
        return False
    import polars as pl

    try:
        marks = pl.read_parquet_metadata(path)
        version = int(marks["cybercl.format"])
    except (pl.exceptions.PolarsError, LookupError, ValueError) as error:
        raise UserError(f"{path} is damaged, or is not cybercl's. Move or remove it.") from error
    if version > FORMAT:
        raise NewerFormatError(f"{path} is from a newer cybercl. Upgrade cybercl to open it.")
    return result is not None and marks.get("cybercl.run") == _run_of(result)


def _run_of(result: Result) -> str:
    return digest(result.key, result.seed, result.order)
