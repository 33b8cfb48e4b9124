"""Writes the tables and the site into a folder that may hold anything else."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from cybercl.reports import exports
from cybercl.results.boards import Board, boards_of, read_results
from cybercl.storage import write_text


def publish(out: Path) -> Path:
    """Writes the leaderboard of every run in ``out`` there, and returns the site's first page."""
    with FileLock(out / ".publishing"):
        return write_boards(boards_of(read_results(out / "runs")), out)


def write_boards(boards: Sequence[Board], out: Path) -> Path:
    files = {
        "leaderboard.md": exports.as_markdown(boards),
        "leaderboard.csv": exports.as_csv(boards),
        "leaderboard.json": exports.as_json(boards),
        "leaderboard.tex": exports.as_latex(boards),
    }
    for name, text in files.items():
        write_text(out / name, text)
    return out / "index.html"
