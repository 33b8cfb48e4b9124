"""The pages of the static site."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from cybercl.reports import charts, exports, glossary, reproducing, wording
from cybercl.reports.background import BIBTEX, Background, backgrounds
from cybercl.reports.pages import (
    assets,
    board_page,
    entry_page,
    render,
    report_page,
    strategy_page,
)
from cybercl.reports.series import Series, series_of
from cybercl.reports.sweeps import sweeps
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.results.standings import standings_of
from cybercl.results.statistics import t_quantile
from cybercl.running.result import listed
from cybercl.scenarios.suites import suites
from cybercl.score_names import SUMMARIES, higher_is_better, is_summary
from cybercl.shift.record import ShiftMaps


def site_files(
    boards: Sequence[Board], shifts: Sequence[ShiftMaps], reported: Collection[Board], address: str
) -> dict[str, str]:
    """Each file's place in the site, and its text. ``address`` is the repository's, or empty."""
    about = backgrounds(boards)
    boards = sorted(boards, key=lambda board: _prominence(board, about[board]))
    series = {board: series_of(board) for board in boards}
    strategies: dict[str, list[tuple[Board, Row]]] = defaultdict(list)
    for board in boards:
        for row in board.rows:
            strategies[strategy_page(row)].append((board, row))
    pages = assets()
    terms, data = glossary.of_boards(boards), _comparison(series)
    pages["compare.html"] = render("compare.html", address=address, terms=terms, data=data)
    for name, entries in strategies.items():
        pages[name] = render("strategy.html", address=address, entries=entries)
    for board in boards:
        show = partial(render, address=address, board=board, about=about[board])
        values = _board_values(board, series[board], shifts)
        report = report_page(board.scenario) if board in reported else ""
        pages[board_page(board.scenario)] = show("board.html", report=report, **values)
        pages[board_page(board.scenario, "csv")] = "\n".join(values["csv"])
        by_row = {each.row: each for each in series[board]}
        for row in board.rows:
            commands = reproducing.commands(row, about[board], address)
            values = _entry_values(board, row, by_row)
            pages[entry_page(row)] = show("entry.html", commands=commands, **values)
    index = render(
        "overview.html",
        root="",
        address=address,
        boards=boards,
        about=about,
        standings=standings_of(boards),
        overall=next((suite for suite in suites().values() if suite.overall), None),
        strategies=[entries[0][1] for _, entries in sorted(strategies.items())],
        installing=reproducing.installing(address),
    )
    return {"index.html": index} | {f"pages/{name}": text for name, text in pages.items()}


def _prominence(board: Board, about: Background) -> tuple[bool, ...]:
    overall = any(suite.overall for suite in about.suites)
    return board.superseded, board.scenario.synthetic, not overall, not about.suites


def _board_values(
    board: Board, series: Sequence[Series], shifts: Sequence[ShiftMaps]
) -> dict[str, Any]:
    scenario = board.scenario
    own = [
        maps
        for maps in shifts
        if maps.scenario.in_orders(scenario.orders).fingerprint == scenario.fingerprint
    ]
    return {
        "csv": exports.as_csv([board]).split("\n"),
        "bibtex": BIBTEX,
        "course": charts.over_time(scenario, series) if series else None,
        "costs": charts.costs(board, {row: entry_page(row) for row in board.rows}),
        "sweeps": sweeps(board, board.rows),
        "shifts": own,
        "drift": [chart for maps in own for chart in charts.drift(maps)],
    }


def _entry_values(board: Board, row: Row, series: Mapping[Row, Series]) -> dict[str, Any]:
    finals = [name for name in row.metrics if not is_summary(name)]
    plain = [name for name in finals if "/" not in name]
    values = {
        "row": row,
        "parameters": reproducing.settings(row.strategy.parameters),
        "finals": plain,
        "summaries": [s for s in SUMMARIES if any(f"{n}.{s}" in row.metrics for n in plain)],
        "breakdowns": [name.split("/", 1) for name in finals if "/" in name],
    }
    if row in series:
        own = series[row]
        leader = [each for other, each in series.items() if other is board.leader and each != own]
        values |= {"series": own, "course": charts.over_time(board.scenario, [own, *leader])}
        if not own.in_time:
            values |= {"matrix": listed(own.matrix)}
    return values


def _comparison(series: Mapping[Board, Sequence[Series]]) -> dict[str, Any]:
    """What the browser needs to compare any two entries. There are too many pairs to list."""
    boards, seeds = [], set()
    for board, found in series.items():
        entries = {}
        for row in (row for row in board.shown if row.by_seed):
            entries[wording.entry_name(row)] = {
                "id": row.id,
                "link": entry_page(row),
                "score": wording.with_interval(row.metrics[board.rank_by]),
                "section": row.section,
                "by_seed": row.by_seed,
            }
            seeds.add(len(row.seeds))
        boards.append(
            {
                "title": board.title,
                "link": board_page(board.scenario),
                "score": ", ".join([wording.heading(board.rank_by), *board.health.flags]),
                "sign": 1 if higher_is_better(board.rank_by) else -1,
                "entries": entries,
                "course": charts.over_time(board.scenario, found) if found else None,
            }
        )
    return {"boards": boards, "t": {n: t_quantile(n) for n in range(2, max(seeds, default=0) + 1)}}
