"""The generated files of a leaderboard folder. They depend on nothing but what the folder holds."""

from pathlib import Path

from cybercl.errors import RunError, UserError
from cybercl.progress import note
from cybercl.reports.exports import as_markdown
from cybercl.reports.own_files import looks_generated, set_aside
from cybercl.results.boards import ranked
from cybercl.storage import write_text
from cybercl.submissions.archive import read_rows, submissions_folder
from cybercl.submissions.submission import SUBMISSIONS, schema

INTRODUCTION = """\
Each row is a file in [submissions](submissions), in the format of [schema.json](schema.json).
It is verified once the maintainers have run it themselves: `verified.json` records that, for the
file's SHA-256. See [how to read a board](../docs/leaderboard.md) and
[how to submit](../docs/submitting.md). `cybercl leaderboard --readme` writes this page."""


def write(folder: Path, keep_earlier: bool = True) -> str:
    """A record of checksums would not survive a merge, so an earlier version is kept aside."""
    files = _files(folder)
    for path in files:
        if path.exists() and not looks_generated(path):
            raise UserError(f"{path} was not written by cybercl, and is left alone. Move it.")
    for path in _stale(files):
        if keep_earlier and path.exists():
            note(f"The earlier {path.name} is now {set_aside(path.parent, path.name)}.")
        write_text(path, files[path])
    return f"Wrote {_names(list(files))}."


def check(folder: Path) -> str:
    files = _files(folder)
    if stale := _stale(files):
        raise RunError(f"Out of date: {_names(stale)}. Run `cybercl leaderboard --readme`.")
    return f"{_names(list(files))} are up to date."


def _stale(files: dict[Path, str]) -> list[Path]:
    return [p for p, text in files.items() if not p.is_file() or p.read_bytes() != text.encode()]


def _files(folder: Path) -> dict[Path, str]:
    submissions = submissions_folder(folder)
    if submissions.name != SUBMISSIONS:
        raise UserError(f"{folder} has no {SUBMISSIONS} folder. `cybercl submit` makes one.")
    return {
        submissions.parent / "README.md": as_markdown(
            ranked(read_rows(submissions), folders=[submissions.parent]), INTRODUCTION
        ),
        submissions.parent / "schema.json": schema(),
    }


def _names(paths: list[Path]) -> str:
    return " and ".join(f"{path.parent.name}/{path.name}" for path in paths)
