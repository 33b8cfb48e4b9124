"""The columns, numbers and words that every form of a board shares."""

from collections import Counter

from cybercl import registry
from cybercl.results.boards import Board, Row
from cybercl.results.statistics import Interval
from cybercl.running.result import Track
from cybercl.score_names import higher_is_better, metric_of
from cybercl.specs import MetricSpec

TRACKS: dict[Track, str] = {
    "ranked": "Ranked",
    "told-task": "Told the task (not ranked)",
    "keeps-all": "Keeps all past data (not ranked)",
}
TIED = "cannot be told from the leader (paired t-test, Holm-corrected, p >= 0.05)"
COVERAGE = "Entries ranked on more boards come first."
NOTHING = "-"


def headings() -> dict[str, str]:
    return {spec.name: spec.heading for spec in registry.specs(MetricSpec) if spec.heading}


def heading(score: str) -> str:
    metric = metric_of(score)
    rest = score.removeprefix(metric)
    rest = rest if rest.startswith("/") else rest.replace(".", " ").replace("_", " ")
    return headings().get(metric, metric) + rest


def columns(board: Board) -> dict[str, str]:
    """Scores and their headings: the one that ranks, those with a heading, and forgetting."""
    present = {name for row in board.rows for name in row.metrics}
    shown = {name: text for name, text in headings().items() if name in present}
    shown = {board.rank_by: heading(board.rank_by)} | shown
    if forgetting := [f"{name}.forgetting" for name in shown if f"{name}.forgetting" in present]:
        shown.setdefault(forgetting[0], "Forget")
    return shown


def usual_seeds(board: Board) -> int:
    return Counter(len(row.entrant.seeds) for row in board.rows).most_common(1)[0][0]


def name(board: Board, row: Row) -> str:
    """The row's label, with its number of seeds where that is not the board's."""
    count = len(row.entrant.seeds)
    return row.label + ("" if count == usual_seeds(board) else f" [{counted(count, 'seed')}]")


def caption(board: Board) -> str:
    seeds = usual_seeds(board)
    lower = "" if higher_is_better(board.rank_by) else " (lower is better)"
    spread = "Means and 95% intervals over " if seeds > 1 else "No intervals, from "
    text = f"Ranked by {heading(board.rank_by)}{lower}. {spread}{counted(seeds, 'seed')}."
    forget = [score for score, title in columns(board).items() if title == "Forget"]
    return text + "".join(f" Forget: {heading(metric_of(score))} lost." for score in forget)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def place(row: Row) -> str:
    return f"{row.rank or ''}{'*' if row.tied else ''}"


def number(value: float | None, digits: int = 3) -> str:
    return NOTHING if value is None else f"{round(value, digits) + 0.0:.{digits}f}"


def mean(score: Interval | None) -> str:
    return number(score.mean if score else None)


def spread(score: Interval | None) -> str:
    return "" if not score or score.high is None else f"±{number(score.high - score.mean)}"


def with_interval(score: Interval | None) -> str:
    return f"{mean(score)} {spread(score)}".strip()


def size(count: float | None) -> str:
    if count is None:
        return NOTHING
    for unit in ("B", "kB", "MB"):
        if count < 999.5:
            return f"{count:.{1 if count < 9.95 and unit != 'B' else 0}f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"


def duration(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 9.995 else 1 if seconds < 99.95 else 0}f} s"


def verified(row: Row) -> bool:
    return bool(row.entrant.credit and row.entrant.credit.verified)
