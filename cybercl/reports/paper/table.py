"""The paper's table: every contender on every board, and the subject's paired differences."""

from collections.abc import Mapping

from cybercl.reports import wording
from cybercl.reports.latex import escape, fitted, table_row
from cybercl.reports.paper.study import Contender, Study
from cybercl.results.boards import Board
from cybercl.results.statistics import Interval, paired
from cybercl.score_names import higher_is_better

MARKS = {
    "over-limit": ("s", "over the state limit"),
    "told-task": ("t", "told the task"),
    "keeps-all": ("a", "keeps all past data"),
    "unverified": ("u", "unverified"),
}


def table(study: Study, ranks: Mapping[Contender, float]) -> str:
    boards, subject = study.boards, study.subject
    scores = [wording.heading(board.rank_by) for board in boards]
    lines = [
        r"\toprule",
        table_row(["", *(escape(_name(board)) for board in boards), "Mean"]),
        table_row(["", *(rf"\scriptsize {escape(board.scenario.data)}" for board in boards), ""]),
        table_row(["Strategy", *map(escape, scores), "rank"]),
        r"\midrule",
    ]
    for each in study.everyone:
        cells = [_score(study, board, each) for board in boards]
        lines.append(table_row([escape(each.label), *cells, wording.number(ranks.get(each), 2)]))
    if study.rivals:
        title = rf"\emph{{{escape(subject.label)} minus each rival, paired by seed}}"
        lines += [r"\midrule", rf"\multicolumn{{{len(boards) + 2}}}{{l}}{{{title}}} \\"]
    for rival in study.rivals:
        cells = [_difference(board, subject, rival) for board in boards]
        lines.append(table_row([escape(rival.label), *cells, ""]))
    if any(board.health.flags for board in boards):
        flags = [rf"\scriptsize {', '.join(board.health.flags)}" for board in boards]
        lines += [r"\midrule", table_row(["Board's health", *flags, ""])]
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{escape(_caption(study))}}}",
            r"\label{tab:cybercl}\smallskip",
            *fitted("l" + "r" * (len(boards) + 1), [*lines, r"\bottomrule"]),
            r"\end{table*}",
            "",
        ]
    )


def _name(board: Board) -> str:
    scenario = board.scenario
    return scenario.name + (f", {scenario.orders} orders" if scenario.orders else "")


def _score(study: Study, board: Board, contender: Contender) -> str:
    row = contender.rows.get(board)
    if row is None:
        return "--"
    best = min((each.rank for each in study.rows(board) if each.rank), default=0)
    mark = rf"\textsuperscript{{{MARKS[row.section][0]}}}" if row.section in MARKS else ""
    return mark + _interval(row.metrics[board.rank_by], bold=row.rank == best)


def _difference(board: Board, subject: Contender, rival: Contender) -> str:
    if board not in subject.rows or board not in rival.rows:
        return "--"
    gap = paired(subject.rows[board].by_seed, rival.rows[board].by_seed)
    return ("+" if gap.mean > 0 else "") + _interval(gap) if gap else "--"


def _interval(score: Interval, *, bold: bool = False) -> str:
    mean = wording.mean(score).replace("-", "$-$")
    spread = escape(wording.spread(score))
    return (rf"\textbf{{{mean}}}" if bold else mean) + (spread and rf" {{\scriptsize {spread}}}")


def _caption(study: Study) -> str:
    rows = [row for each in study.everyone for row in each.rows.values()]
    seeds = sorted({len(row.seeds) for row in rows})
    over = wording.counted(seeds[-1], "seed")
    over = f"{seeds[0]} to {over}" if seeds[1:] else over
    parts = [f"Means and 95% t intervals over {over}." if seeds[-1] > 1 else "One seed."]
    if suite := study.suite:
        count = len(study.boards)
        some = (
            "The"
            if count == len(suite.boards)
            else f"{count} of the {len(suite.boards)} boards of the"
        )
        parts.insert(0, f"{some} {suite.name} suite.")
    if any(board.scenario.synthetic for board in study.boards):
        parts.insert(0, "Synthetic data: these are not results on real traffic.")
    parts.append("The best ranked entry shown is in bold.")
    for board in (board for board in study.boards if not higher_is_better(board.rank_by)):
        parts.append(f"On {board.scenario.name}, lower is better.")
    sections = {row.section for row in rows}
    if marks := [f"({mark}) {text}" for name, (mark, text) in MARKS.items() if name in sections]:
        parts.append(f"Not ranked: {', '.join(marks)}.")
    return " ".join([*parts, "Intervals are not corrected for the number of comparisons."])
