"""The columns, numbers and words that every form of a board shares."""

import re
from collections import Counter

from cybercl import registry
from cybercl.progress import printable
from cybercl.results.boards import Board
from cybercl.results.rows import Row, Section
from cybercl.results.statistics import MARGIN, Interval
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.scenarios.recipe import DEFAULT_PROTOCOL
from cybercl.score_names import higher_is_better, metric_of
from cybercl.specs import MetricSpec

TRACKS: dict[Section, str] = {
    "ranked": "Ranked",
    "over-limit": "Over the state limit (not ranked)",
    "told-task": "Told the task (not ranked)",
    "keeps-all": "Keeps all past data (not ranked)",
    "unverified": "Unverified (not ranked)",
}
TIED = f"level with the leader: the 95% interval of the paired difference is within ±{MARGIN}"
COVERAGE = "Only entries that are ranked on every board which they could enter are listed."
DIFFERENCE = "Gap to leader"
NOTHING = "-"

_BASE_RATES = {
    "false_alarms_per_100k": "Alarms/100k",
    "precision_at_1_in_100": "Precision at 1%",
    "mcc_at_1_in_100": "MCC at 1%",
    "precision_at_1_in_1000": "Precision at 0.1%",
    "mcc_at_1_in_1000": "MCC at 0.1%",
}
_OF_STREAMS = {
    "novel_detection_rate": "Novel detection",
    "periods_undetected": "Periods undetected",
}
_NAMES = (
    {"f1": "F1", "pr_auc": "PR-AUC", "roc_auc": "ROC-AUC", "multiclass_mcc": "Class MCC"}
    | _BASE_RATES
    | _OF_STREAMS
)
"""For metrics that have no heading, since not every table has room for them."""


def headings() -> dict[str, str]:
    return {spec.name: spec.heading for spec in registry.specs(MetricSpec) if spec.heading}


def heading(score: str) -> str:
    metric = metric_of(score)
    rest = score.removeprefix(metric)
    rest = rest if rest.startswith("/") else rest.replace(".", " ").replace("_", " ")
    return (_NAMES | headings()).get(metric, metric) + rest


def columns(board: Board) -> dict[str, str]:
    """Scores and their headings: the one that ranks, those with a heading, and forgetting."""
    present = {name for row in board.rows for name in row.metrics}
    shown = {name: text for name, text in headings().items() if name in present}
    first = {board.rank_by: heading(board.rank_by)}
    if board.scenario.label_free:
        first["detection_at_1_fpr"] = "Detect@1%"
    elif board.scenario.in_time:
        first["labels_used"] = "Labels"
    first = {name: text for name, text in first.items() if name in {*present, board.rank_by}}
    shown = first | {name: text for name, text in shown.items() if name not in first}
    if forgetting := [f"{name}.forgetting" for name in shown if f"{name}.forgetting" in present]:
        shown.setdefault(forgetting[0], "Forget")
    return shown


def more_columns(board: Board) -> dict[str, dict[str, str]]:
    """Further scores and their headings, under the titles of their tables."""
    metric = metric_of(board.rank_by)
    over_time = {name: heading(name) for name in (f"{metric}.worst", f"{metric}.area_under_time")}
    tables = {"Over the stream": over_time | _OF_STREAMS, "At real base rates": _BASE_RATES}
    present = {name for row in board.rows for name in row.metrics} - {board.rank_by}
    found = {
        title: {name: text for name, text in names.items() if name in present}
        for title, names in tables.items()
    }
    return {title: names for title, names in found.items() if names}


def usual_seeds(board: Board) -> int:
    return Counter(len(row.seeds) for row in board.rows).most_common(1)[0][0]


def name(board: Board, row: Row) -> str:
    """The row's label, with its number of seeds where that is not the board's."""
    count = len(row.seeds)
    return row.label + ("" if count == usual_seeds(board) else f" [{counted(count, 'seed')}]")


def entry_name(row: Row) -> str:
    """What one entry is called on every board."""
    package = row.strategy.package
    return row.label + ("" if package in (registry.ENGINE, "") else f" from {package}")


def length(scenario: ScenarioInfo) -> str:
    if scenario.in_time:
        return f"{counted(len(scenario.tasks) - 1, 'period')} after a warm-up"
    return counted(len(scenario.tasks), "task")


def rules(scenario: ScenarioInfo) -> str:
    text = scenario.rules
    if scenario.protocol == DEFAULT_PROTOCOL:
        text = "They are learnt in turn, and after each the strategy is tested on all of them."
    if scenario.tuning_periods:
        text += f" Scoring starts after {counted(scenario.tuning_periods, 'period')}."
    return text


def citation(bibtex: str) -> str:
    """The authors, the title and the year, from an entry with one field a line."""
    fields = dict(re.findall(r"(?im)^\s*(author|title|year)\s*=\s*(.*)", bibtex))
    words = [re.sub(r'\\.|[{}"]|,$', "", text).strip() for text in fields.values()]
    return ". ".join(words).replace(" and others", " et al")


def caption(board: Board) -> str:
    seeds = usual_seeds(board)
    lower = "" if higher_is_better(board.rank_by) else " (lower is better)"
    spread = "Means and 95% intervals over " if seeds > 1 else "No intervals, from "
    text = f"Ranked by {heading(board.rank_by)}{lower}. {spread}{counted(seeds, 'seed')}."
    forget = [score for score, title in columns(board).items() if title == "Forget"]
    return text + "".join(f" Forget: {heading(metric_of(score))} lost." for score in forget)


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def place(row: Row) -> str:
    return f"{row.rank or ''}{'*' if row.level else ''}"


def number(value: float | None, digits: int = 3) -> str:
    """What is not zero never reads as zero."""
    if value is None:
        return NOTHING
    if value and not round(value, digits):
        return f"{value:.4f}" if round(value, 4) else f"{value:.0e}".replace("e-0", "e-")
    return f"{value + 0.0:,.0f}" if abs(value) >= 100 else f"{value + 0.0:.{digits}f}"


def mean(score: Interval | None) -> str:
    if score and score.mean > 1 and score.mean == round(score.mean):  # A count, such as of labels.
        return number(score.mean, 0)
    return number(score.mean if score else None)


def spread(score: Interval | None) -> str:
    if not score or score.high is None:
        return ""
    half = score.high - score.mean
    return f"±{half:,.0f}" if abs(score.mean) >= 100 else f"±{number(half)}"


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
    return bool(row.credit and row.credit.verified)
