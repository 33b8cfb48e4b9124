"""What the terms on a page mean."""

from collections.abc import Mapping, Sequence

from cybercl import registry
from cybercl.reports import wording
from cybercl.results.boards import Board
from cybercl.results.health import RULES
from cybercl.results.rows import Row, Section
from cybercl.score_names import higher_is_better, metric_of
from cybercl.specs import MetricSpec

SECTIONS: dict[Section, str] = {
    "ranked": "Not told which task a row is from, and has a bounded memory of the past.",
    "over-limit": "Its state was larger than the board allows at some step, or cannot be measured.",
    "told-task": "Is told which task each test row is from, which a deployed detector is not.",
    "keeps-all": "May keep every row that it was given, so it shows what perfect memory is worth.",
    "unverified": "Its numbers are its author's word. The maintainers have not run it again yet.",
}
VERIFIED = "The maintainers ran it again, and the numbers shown are those of their own run."
SUMMARIES = {
    "over_time": "its mean on the tasks so far, averaged over every step",
    "forgetting": "how much of its best earlier value a task has lost by the end, on average",
    "backward_transfer": "what a task has gained by the end, since it was learnt",
    "forward_transfer": "its gain on the next task, before that is learnt, over flagging nothing",
    "unseen": "its mean on the tasks not yet learnt",
    "worst": "its value in the worst period",
    "area_under_time": "the area under its curve over the periods, divided by their span",
    "pooled": "its value on the rows of all periods together",
}


def meaning(score: str) -> str:
    """Empty for a metric whose plugin is not here."""
    metric, summary = metric_of(score), score.rpartition(".")[2]
    if summary in SUMMARIES:
        text = f"Of {wording.heading(metric)}, {SUMMARIES[summary]}"
    else:
        text = "".join(spec.summary for spec in registry.specs(MetricSpec) if spec.name == metric)
    return text and f"{text}.{'' if higher_is_better(score) else ' Lower is better.'}"


def of_scores(columns: Mapping[str, str]) -> dict[str, str]:
    return {heading: meaning(score) for score, heading in columns.items() if meaning(score)}


def of_board(board: Board) -> dict[str, str]:
    terms = of_scores(wording.columns(board))
    terms["±"] = f"Half of the 95% interval over the seeds. {board.covers}"
    terms["State"] = "The size of the pickled strategy after the last task."
    if limit := board.scenario.max_state:
        terms["State"] = f"The pickled strategy at its largest. The limit is {wording.size(limit)}."
    terms["Time"] = "One run's learning and predicting, on one core."
    return terms | _of_rows(board.rows)


def of_boards(boards: Sequence[Board]) -> dict[str, str]:
    """For a page that shows each board's ranking score and its marks."""
    terms = of_scores({board.rank_by: wording.heading(board.rank_by) for board in boards})
    terms["±"] = "Half of the 95% interval over the seeds."
    for flag in (flag for board in boards for flag in board.health.flags):
        terms[flag] = f"On this board, {RULES[flag]}."
    return terms


def of_entries(entries: Sequence[tuple[Board, Row]]) -> dict[str, str]:
    return of_boards([board for board, _ in entries]) | _of_rows([row for _, row in entries])


def _of_rows(rows: Sequence[Row]) -> dict[str, str]:
    terms = {
        wording.DIFFERENCE: "Its score less the leader's, paired by seed. "
        f"A place with * is {wording.TIED}."
    }
    sections = {row.section for row in rows}
    terms |= {wording.TRACKS[name]: text for name, text in SECTIONS.items() if name in sections}
    if any(map(wording.verified, rows)):
        terms["✓ verified"] = VERIFIED
    return terms
