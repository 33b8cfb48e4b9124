"""Boards as Markdown, CSV, JSON and LaTeX. In each, submitted text stays text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cybercl.reports import findings, wording
from cybercl.reports.latex import escape, fitted, table_row
from cybercl.reports.own_files import MARK
from cybercl.results.boards import Board, rows_of
from cybercl.results.rows import Row
from cybercl.results.standings import Standings, standings_of

IN_PRINT = ("false_alarms_per_100k", "mcc_at_1_in_1000")
"""Those of a board's further columns that a printed page has room for."""


def as_json(boards: Sequence[Board]) -> str:
    return "[" + ",\n".join(map(json.dumps, rows_of(boards))) + "]\n"


def flat_rows(boards: Sequence[Board]) -> list[dict[str, Any]]:
    """The JSON rows, with the columns ``mcc``, ``mcc_low`` and ``mcc_high`` for each score."""
    rows = rows_of(boards)
    for row in rows:
        for name, score in row.pop("metrics").items():
            row |= {name: score["mean"], f"{name}_low": score["low"], f"{name}_high": score["high"]}
    return rows


def as_csv(boards: Sequence[Board]) -> str:
    """A line of headings, and then exactly one line a row."""
    rows = flat_rows(boards)
    names = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(csv_cell, names or ["scenario", "data", "synthetic", "fingerprint"]))
    writer.writerows([csv_cell(row.get(name)) for name in names] for row in rows)
    return text.getvalue()


def as_markdown(boards: Sequence[Board], introduction: str = "") -> str:
    blocks = [f"<!-- {MARK} -->", "# Leaderboard", introduction]
    for standings in standings_of(boards):
        if standings.entries and len(standings.boards) > 1:
            blocks += [f"## {standings.title}", wording.COVERAGE, _suite_table(standings)]
    for board in boards:
        blocks += [f"## {_markdown(board.title)}", *map(_markdown, findings.cautions(board))]
        blocks.append(_markdown(_caption(board)))
        columns = wording.columns(board)
        for more in wording.more_columns(board).values():
            columns |= more
        submitted = any(row.credit for row in board.rows)
        heads = _heads(columns) + (["Author", "Verified"] if submitted else [])
        for section, rows in board.sections.items():
            cells = [_cells(board, r, columns) + (_credit(r) if submitted else []) for r in rows]
            if section != "ranked":
                blocks.append(f"**{wording.TRACKS[section]}**")
            blocks.append(_markdown_table(heads, cells, left=2))
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_latex(boards: Sequence[Board]) -> str:
    lines = [f"% {MARK}. Needs \\usepackage{{booktabs,graphicx}}."]
    for board in boards:
        columns = wording.columns(board)
        for more in wording.more_columns(board).values():
            columns |= {name: text for name, text in more.items() if name in IN_PRINT}
        heads = _heads(columns)
        body = [r"\toprule", table_row(map(escape, heads))]
        for section, rows in board.sections.items():
            body.append(r"\midrule")
            if section != "ranked":
                title = rf"\emph{{{wording.TRACKS[section]}}}"
                body.append(rf"\multicolumn{{{len(heads)}}}{{l}}{{{title}}} \\")
            body += [table_row(map(escape, _cells(board, row, columns))) for row in rows]
        caption = " ".join([f"{board.title}.", *findings.cautions(board), _caption(board)])
        lines += [r"\begin{table*}", r"\centering", rf"\caption{{{escape(caption)}}}"]
        lines += fitted("ll" + "r" * len(heads[2:]), [*body, r"\bottomrule"])
        lines += [r"\end{table*}", ""]
    return "\n".join(lines)


def _caption(board: Board) -> str:
    parts = [wording.caption(board), board.covers]
    if limit := board.scenario.max_state:
        parts.append(f"State is limited to {wording.size(limit)}.")
    parts += [f"{name}: {figure}." for name, figure in findings.health(board).items()]
    if any(row.level for row in board.rows):
        parts.append(f"* is {wording.TIED}.")
    return " ".join([*parts, f"Fingerprint {board.scenario.fingerprint[:12]}."])


def _heads(columns: Mapping[str, str]) -> list[str]:
    first, *rest = columns.values()
    return ["#", "Strategy", first, wording.DIFFERENCE, *rest, "State", "Time"]


def _cells(board: Board, row: Row, columns: Iterable[str]) -> list[str]:
    first, *rest = (row.metrics.get(score) for score in columns)
    return [
        wording.place(row),
        wording.name(board, row),
        *map(wording.with_interval, [first, row.difference, *rest]),
        wording.size(row.state_bytes),
        wording.duration(row.seconds),
    ]


def _credit(row: Row) -> list[str]:
    return [row.credit.author, "yes" if wording.verified(row) else "no"] if row.credit else ["", ""]


def _suite_table(standings: Standings) -> str:
    boards, lines = standings.boards, []
    for entry in standings.entries:
        cells = [entry.label, wording.number(entry.mean_rank, 2)]
        for board in boards:
            row = entry.rows.get(board.scenario.name)
            cells.append(wording.mean(row.metrics.get(board.rank_by) if row else None))
        lines.append(cells)
    heads = [f"{board.scenario.name} ({wording.heading(board.rank_by)})" for board in boards]
    return _markdown_table(["Strategy", "Mean rank", *heads], lines, left=1)


def csv_cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value)
    if not isinstance(value, str):
        return value
    # A spreadsheet takes a cell that starts with one of these for a formula. Some split at ";".
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", wording.one_line(value))


def _markdown(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|#~$]|^[-+](?=[ -])", r"\\\g<0>", wording.one_line(text).strip())
    text = re.sub(r"^(\d+)(?=[.)](?!\d))", r"\1\\", text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # GitHub links bare addresses, and would notify an @name.
    return re.sub(r"(?i)(?<=:)(?=//)|(?<=www)(?=\.)|(?<=@)", "<!-- -->", text)


def _markdown_table(heads: list[str], rows: Iterable[list[str]], left: int) -> str:
    rule = [":--"] * left + ["--:"] * (len(heads) - left)
    head, *body = (map(_markdown, cells) for cells in [heads, *rows])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [head, rule, *body])
