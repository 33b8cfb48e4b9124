"""The published leaderboard, which ships with cybercl."""

from collections.abc import Iterable
from pathlib import Path

from cybercl.results.rows import Row
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.scenarios.suites import suites
from cybercl.submissions.archive import ROOT, submitted_rows
from cybercl.submissions.submission import SUBMISSIONS, board_folder


def reference_folder() -> Path:
    """A wheel has it inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / "reference" if (package / "reference").is_dir() else package.parent / ROOT


def reference_rows(boards: Iterable[str] = ("*",)) -> list[Row]:
    """The entries in these folders of ``submissions``. No other file is read."""
    submissions = reference_folder() / SUBMISSIONS
    files = {path for board in boards for path in submissions.glob(f"{board}/*.json")}
    return submitted_rows(submissions, sorted(files))


def with_their_suites(scenarios: Iterable[ScenarioInfo]) -> set[str]:
    """The folders of these boards, and of the others in a suite with one of them."""
    boards = {board_folder(scenario) for scenario in scenarios}
    members = [{f"{name}.{data}" for name, data in s.boards.items()} for s in suites().values()]
    return boards.union(*(each for each in members if each & boards))
