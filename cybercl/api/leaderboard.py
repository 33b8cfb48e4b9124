"""``cybercl leaderboard``."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cybercl.errors import UserError
from cybercl.reports import wording
from cybercl.reports.exports import flat_rows
from cybercl.results.boards import Board, ranked, read_results, result_files
from cybercl.results.rows import Row, board_key, rows_from
from cybercl.results.standings import standings_of
from cybercl.running.result import Result
from cybercl.submissions import archive
from cybercl.submissions.record import RECORD
from cybercl.submissions.reference import reference_folder, reference_rows, with_their_suites
from cybercl.submissions.submission import SUBMISSIONS, board_folder

if TYPE_CHECKING:
    import pandas

TOLD = 5
"""The most entries of a board whose place among the published ones is told."""


class Opened(NamedTuple):
    boards: list[Board]
    folders: list[Path]
    """Those that may hold ``shift`` and ``reports``."""
    site: Path
    """Where the site goes by default."""


def leaderboard(
    folder: str | os.PathLike[str] | None = None,
    *more: str | os.PathLike[str],
    rank_by: str | None = None,
    reference: bool = False,
) -> "pandas.DataFrame":
    """The leaderboard's rows for folders of results or of submissions. Nothing is written.

    ``reference`` adds the published entries.
    """
    folders = [Path(each) for each in (folder, *more) if each is not None]
    return frame_of(open_folders(folders, None, rank_by, reference).boards)


def frame_of(boards: Sequence[Board]) -> "pandas.DataFrame":
    """One row an entry, with the columns of the CSV file."""
    import pandas

    return pandas.DataFrame(flat_rows(boards))


def open_folders(
    folders: Sequence[Path], out: Path | None, rank_by: str | None, reference: bool = False
) -> Opened:
    """Without folders, the first that has anything: ``out``, results or leaderboard."""
    folders = folders or _usual_folders(out, reference)
    results: list[Result] = []
    rows, roots = [], []
    for folder in folders:
        found, submitted, root = _read(folder)
        results += found
        rows += submitted
        roots.append(root)
    rows += rows_from(results)
    if reference:
        boards = with_their_suites(row.scenario for row in rows)
        rows += reference_rows(boards) if folders else reference_rows()
        roots.append(reference_folder())
    if not rows:
        raise UserError("No results or submissions were found. Start with `cybercl run`.")
    boards_shown = ranked(archive.completed(_each_once(rows), rank_by), rank_by, roots)
    alone = len(roots) == 1 and (roots[0] / "runs").is_dir()
    return Opened(boards_shown, roots, roots[0] if alone else Path("site"))


def would_stand(boards: Sequence[Board]) -> Iterator[str]:
    """Lines that say where the ranked entries of these boards would be among the published."""
    keys = {board_key(board.scenario) for board in boards}
    published = reference_rows(board_folder(board.scenario) for board in boards)
    published = [row for row in published if board_key(row.scenario) in keys and not row.unverified]
    if not published:
        return
    own = [replace(row) for board in boards for row in board.rows if not row.strategy.baseline]
    together = ranked([*published, *own])
    for board in together:
        field = [row for row in board.rows if row.rank and row.credit]
        mine = [row for row in board.rows if row.rank and not row.credit]
        if not field:
            continue
        leader = f"{field[0].label} leads with {wording.mean(field[0].metrics[board.rank_by])}"
        for row in mine[:TOLD]:
            place = 1 + sum((other.rank or 0) < (row.rank or 0) for other in field)
            score = f"{wording.heading(board.rank_by)} {wording.mean(row.metrics[board.rank_by])}"
            yield (
                f"{wording.name(board, row)} would be number {place} of {len(field) + 1} on the "
                f"published {board.scenario.name}, with {score}. {leader}."
            )
    for table in standings_of(together):
        for place, entry in enumerate(table.entries, 1):
            mine = [row for row in entry.rows.values() if not row.credit]
            if mine and len(table.boards) > 1 and len(own) == len(mine):
                yield (
                    f"{entry.label} would be number {place} of {len(table.entries)} on the "
                    f"{table.suite.name} suite."
                )


def _usual_folders(out: Path | None, reference: bool) -> list[Path]:
    for folder in (out, Path("results")):
        if folder and (folder / "runs").is_dir():
            return [folder]
    if reference:
        return []
    return [archive.ROOT if archive.ROOT.is_dir() else Path("results")]


def _read(folder: Path) -> tuple[list[Result], list[Row], Path]:
    """The user's own results, the rows that are others', and the folder that holds ``shift``."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}. `cybercl run` makes one of results.")
    submissions = archive.submissions_folder(folder)
    results = []
    if (folder / "runs").is_dir() or (submissions.name != SUBMISSIONS and result_files(folder)):
        results = read_results(folder, cells=False)
        if not (folder / SUBMISSIONS).is_dir():
            return results, [], folder
    rows = archive.submitted_rows(submissions, archive.submission_files(folder))
    if (folder / RECORD).exists():  # Runs that were put beside a record have not been verified.
        return [], rows + [replace(row, unverified=True) for row in rows_from(results)], folder
    return results, rows, folder if results else submissions.parent


def _each_once(rows: Sequence[Row]) -> list[Row]:
    """A submission may be in two folders, and a published baseline needs no second copy."""
    published = {
        (board_key(row.scenario), row.strategy.name)
        for row in rows
        if row.strategy.baseline and row.credit and not row.unverified
    }
    kept: dict[object, Row] = {}
    for row in rows:
        key = board_key(row.scenario)
        if not row.credit and (key, row.strategy.name) in published:
            continue
        earlier = kept.get((key, row.id))
        if not earlier or (earlier.unverified and not row.unverified):
            kept[key, row.id] = row
    return list(kept.values())
