"""``cybercl leaderboard``."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cybercl.errors import UserError
from cybercl.reports.exports import flat_rows
from cybercl.results.boards import Board, boards_of, ranked, read_results, result_files
from cybercl.submissions import archive

if TYPE_CHECKING:
    import pandas


class Opened(NamedTuple):
    boards: list[Board]
    root: Path
    """The folder that holds ``shift``."""
    site: Path
    """Where the site goes by default."""


def leaderboard(
    folder: str | os.PathLike[str] | None = None, *, rank_by: str | None = None
) -> "pandas.DataFrame":
    """The leaderboard's rows for a folder of results or of submissions. Nothing is written."""
    return frame_of(open_folder(None if folder is None else Path(folder), None, rank_by).boards)


def frame_of(boards: Sequence[Board]) -> "pandas.DataFrame":
    """One row an entry, with the columns of the CSV file."""
    import pandas

    return pandas.DataFrame(flat_rows(boards))


def open_folder(folder: Path | None, out: Path | None, rank_by: str | None) -> Opened:
    """Without a folder, the first that has anything: ``out``, results or leaderboard."""
    if folder is None:
        usual = (each for each in (out, Path("results")) if each and (each / "runs").is_dir())
        folder = next(usual, archive.ROOT if archive.ROOT.is_dir() else Path("results"))
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}. `cybercl run` makes one of results.")
    whole, submissions = (folder / "runs").is_dir(), archive.submissions_folder(folder)
    if whole or (submissions.name != archive.SUBMISSIONS and result_files(folder)):
        root, boards = folder, boards_of(read_results(folder, cells=False), rank_by)
    else:
        root, boards = submissions.parent, ranked(archive.read_rows(folder, rank_by), rank_by)
    if not boards:
        raise UserError(f"{folder} has no results and no submissions. Start with `cybercl run`.")
    return Opened(boards, root, folder if whole else Path("site"))
