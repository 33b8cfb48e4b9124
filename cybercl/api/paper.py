"""``cybercl paper``."""

from collections.abc import Sequence
from pathlib import Path

from cybercl.api.leaderboard import open_folders
from cybercl.progress import progress
from cybercl.reports.own_files import write_files
from cybercl.reports.paper.study import study_of
from cybercl.scenarios.suites import find_suite


def write_paper(
    strategy: str,
    folders: Sequence[Path],
    *,
    suite: str | None,
    against: Sequence[str],
    reference: bool,
    out: Path,
) -> Path:
    """Writes the paper's folder, and returns its ``main.tex``."""
    wanted = find_suite(suite) if suite else None
    boards = open_folders(folders, out, None, reference=reference).boards
    study = study_of(boards, strategy, wanted, against)
    with progress("Drawing"):
        from cybercl.reports.paper.files import paper_files  # Matplotlib is slow to import.

        files = paper_files(study)
    folder = out / "paper" if (out / "runs").is_dir() else out
    return write_files(folder, files, outdated=lambda name: name.startswith("figures/"))["main.tex"]
