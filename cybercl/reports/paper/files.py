"""Every file of a paper's folder."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cybercl.reports import charts, wording
from cybercl.reports.background import backgrounds
from cybercl.reports.latex import escape
from cybercl.reports.own_files import MARK
from cybercl.reports.pages import board_page
from cybercl.reports.paper import figures, prose, ranks
from cybercl.reports.paper.study import Contender, Study
from cybercl.reports.paper.table import table
from cybercl.reports.series import series_of
from cybercl.reports.sweeps import sweeps
from cybercl.results.boards import Board
from cybercl.results.rows import Row

CURVES, COLUMNS, ATTACKS = 4, 6, 20
"""The most entries in a plot, and the most entries and attack types in a figure by attack."""
BY_TYPE, FALSE_ALARMS = "detection_by_type/", "false_positive_rate"

MAIN = r"""\documentclass[twocolumn]{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm,columnsep=7mm]{geometry}
\usepackage{booktabs,graphicx,mathptmx}
\extrafloats{200}
\renewcommand{\dbltopfraction}{0.9}
\renewcommand{\dblfloatpagefraction}{0.8}
\sloppy
\title{TITLE}
\author{}
\date{}
\begin{document}
\maketitle
\input{table}
\section{Setup}
\input{setup}
\section{Reproducibility}
\input{reproducibility}
\input{figures}
\clearpage
\bibliographystyle{plain}
\bibliography{references}
\end{document}
"""


class Figure(NamedTuple):
    name: str
    pdf: bytes
    caption: str


def paper_files(study: Study) -> dict[str, str | bytes]:
    references = prose.References()
    boards, mean_ranks = _mean_ranks(study)
    drawn = list(_rank_figure(boards, mean_ranks, references))
    for make in (_course, _by_attack, _sweeps):
        drawn += [figure for board in study.boards for figure in make(study, board)]
    texts = {
        "main.tex": MAIN.replace("TITLE", escape(f"Results of {study.subject.label}")),
        "table.tex": table(study, mean_ranks),
        "setup.tex": prose.setup(study, backgrounds(study.boards), references),
        "reproducibility.tex": prose.reproducibility(study),
        "figures.tex": "\n".join(map(_float, drawn)),
        "references.bib": str(references),
    }
    return {
        **{name: f"% {MARK}\n{text}" for name, text in texts.items()},
        **{f"figures/{figure.name}.pdf": figure.pdf for figure in drawn},
    }


def _mean_ranks(study: Study) -> tuple[list[Board], dict[Contender, float]]:
    """Over the boards that rank the subject, for all who are ranked on each of them."""
    boards = [board for board, row in study.subject.rows.items() if row.rank] or study.boards
    places = {}
    for each in study.everyone:
        found = [each.rows[board].rank if board in each.rows else None for board in boards]
        if all(found):
            places[each] = found
    if len(places) < 2:
        return boards, {}
    means = ranks.mean_ranks(np.array(list(places.values()), float).T)
    return boards, dict(sorted(zip(places, means.tolist(), strict=True), key=lambda pair: pair[1]))


def _rank_figure(
    boards: Sequence[Board], means: dict[Contender, float], references: prose.References
) -> Iterator[Figure]:
    if not means:
        return
    values, labels = list(means.values()), [each.label for each in means]
    difference = ranks.critical_difference(len(means), len(boards))
    over = wording.counted(
        len(boards), "synthetic board" if boards[0].scenario.synthetic else "board"
    )
    caption = (
        f"Mean ranks over {over}, among the entries shown that are ranked on each. A bar spans "
        "entries that Nemenyi's test at the 5% level does not tell apart: their ranks are closer "
        "than the critical difference (CD). "
        f"Friedman's test gives p = {ranks.friedman(np.array(values), len(boards)):.2g}. Both "
        "take boards as independent, and have little power on few of them"
    )
    yield Figure(
        "critical-difference",
        figures.pdf(figures.critical_difference, labels, values, difference),
        f"{escape(caption)}{references.cite(ranks.BIBTEX)}.",
    )


def _course(study: Study, board: Board) -> Iterator[Figure]:
    rows = study.rows(board)[:CURVES]
    series = series_of(Board(board.scenario, board.rank_by, rows))
    if board not in study.subject.rows or not series:
        return
    series.sort(key=lambda each: rows.index(each.row))
    score = wording.heading(series[0].metric)
    what = "in each period" if board.scenario.in_time else "on the tasks so far, after each task"
    caption = f"{board.title}: {score} {what}, as a mean over seeds."
    chart = charts.over_time(board.scenario, series, _labels(study, board))
    yield Figure(_name("over-time", board), figures.pdf(figures.lines, chart), escape(caption))


def _by_attack(study: Study, board: Board) -> Iterator[Figure]:
    rows = study.rows(board)[:COLUMNS]
    names = {name for row in rows for name in row.metrics if name.startswith(BY_TYPE)}
    if board not in study.subject.rows or not names:
        return
    by_name = {name: [_mean(row, name) for row in rows] for name in sorted(names)}
    hardest = sorted(by_name, key=lambda name: float(np.nanmean(by_name[name])))[:ATTACKS]
    shares = {name.removeprefix(BY_TYPE): by_name[name] for name in hardest}
    values = np.array([*shares.values(), [_mean(row, FALSE_ALARMS) for row in rows]])
    labels = _labels(study, board)
    when = "over the periods that have it" if board.scenario.in_time else "after the last task"
    some = f" Of {len(names)} types scored, these are the hardest." if len(names) > ATTACKS else ""
    caption = (
        f"{board.title}: the percentage of each attack type that is flagged {when}, hardest "
        f"first, and that of benign rows.{some}"
    )
    heads = [*shares, "Benign (false alarms)"], [labels[row] for row in rows]
    drawn = figures.pdf(figures.shares, *heads, values)
    yield Figure(_name("by-attack", board), drawn, escape(caption))


def _sweeps(study: Study, board: Board) -> Iterator[Figure]:
    own = study.subject.first
    rows = [row for row in board.rows if (row.credit is None) == (own.credit is None)]
    rows.sort(key=lambda row: row.strategy.name != own.strategy.name)
    for number, chart in enumerate(sweeps(board, rows), 1):
        some = f" The first {chart.strong} of {len(chart.lines)} series are shown."
        caption = f"{board.title}: {chart.y_label} against {chart.x_label}"
        caption += ", with 95% intervals." if len(own.seeds) > 1 else "."
        caption += some if len(chart.lines) > chart.strong else ""
        drawn = figures.pdf(figures.lines, chart)
        yield Figure(_name(f"sweep-{number}", board), drawn, escape(caption))


def _labels(study: Study, board: Board) -> dict[Row, str]:
    rows = {each.rows[board]: each for each in study.everyone if board in each.rows}
    return {row: charts.with_section(each.label, row) for row, each in rows.items()}


def _mean(row: Row, score: str) -> float:
    return row.metrics[score].mean if score in row.metrics else np.nan


def _name(kind: str, board: Board) -> str:
    """It stays when the scenario is frozen anew, and has no dot, at which old LaTeX would cut."""
    name, data, *_ = board_page(board.scenario).split(".")
    orders = f"-in-{board.scenario.orders}-orders" if board.scenario.orders else ""
    return f"{kind}-{name}{orders}-on-{data}"


def _float(figure: Figure) -> str:
    return "\n".join(
        [
            r"\begin{figure}[tbp]",
            rf"\includegraphics[width=\columnwidth]{{figures/{figure.name}}}",
            rf"\caption{{{figure.caption}}}",
            rf"\label{{fig:{figure.name}}}",
            r"\end{figure}",
            "",
        ]
    )
