"""Writes the tables and the site into a folder that may hold anything else."""

from collections.abc import Sequence
from pathlib import Path

from cybercl import registry
from cybercl.errors import UserError
from cybercl.locking import exclusively
from cybercl.progress import note
from cybercl.reports import exports
from cybercl.reports.own_files import write_files
from cybercl.reports.reproducing import repository
from cybercl.results.boards import Board, boards_of, read_results, result_files
from cybercl.shift.record import ShiftMaps
from cybercl.specs import MetricSpec, StrategySpec
from cybercl.storage import digest, write_text
from cybercl.version import VERSION

_LOCK = ".site-lock"
_STATE = ".site-state"
"""A digest of what the site was made from and of its files, while it shows all runs."""
_BESIDE_RUNS = ("shift/*.json", "census/*.json", "reports/*.html")


def publish(out: Path) -> Path:
    """Writes the leaderboard of every run in ``out`` there, and returns the site's first page."""
    with exclusively(out / _LOCK):
        files = result_files(out / "runs")
        beside = [path for pattern in _BESIDE_RUNS for path in out.glob(pattern)]
        code = [*Path(__file__).parent.glob("*.py"), *Path(__file__).parent.glob("templates/*")]
        declared = repr([*registry.specs(MetricSpec), *registry.specs(StrategySpec)])
        address = repository()
        sources = digest(_stamps([*files, *beside, *code]), VERSION, declared, address)
        state = out / _STATE
        if state.is_file() and state.read_bytes() == _state(sources, out).encode():
            return out / "index.html"
        results = read_results(out / "runs", cells=False)
        index = _write(boards_of(results, folders=[out]), [out], out, address)
        # A damaged run, or a page in the way, is to be reported again.
        if len(results) == len(files) and index.name == "index.html":
            write_text(state, _state(sources, out))
    return index


def write_site(boards: Sequence[Board], folders: Sequence[Path], out: Path) -> Path:
    """Writes these boards, with the maps and reports in ``folders``. Returns the first page."""
    with exclusively(out / _LOCK):
        return _write(boards, folders, out, repository())


def _write(boards: Sequence[Board], folders: Sequence[Path], out: Path, address: str) -> Path:
    from cybercl.reports.site import site_files  # Jinja is slow to import.

    reports = _find_reports(boards, folders)
    files = {
        "leaderboard.md": exports.as_markdown(boards),
        "leaderboard.csv": exports.as_csv(boards),
        "leaderboard.json": exports.as_json(boards),
        "leaderboard.tex": exports.as_latex(boards),
        **site_files(boards, _read_shifts(folders), reports, address),
    }
    places = write_files(out, files, outdated=lambda name: name.startswith("pages/"))
    copies = {path.name: path.read_bytes() for path in reports.values()}
    if copies and not all(path.parents[1].samefile(out) for path in reports.values()):
        write_files(out / "reports", copies)
    return places["index.html"]


def _find_reports(boards: Sequence[Board], folders: Sequence[Path]) -> dict[Board, Path]:
    """A report's name has no fingerprint, but its head does."""
    from cybercl.reports.pages import report_page

    found: dict[Board, Path] = {}
    for board in boards:
        for path in (folder / "reports" / report_page(board.scenario) for folder in folders):
            if path.is_file() and board.scenario.fingerprint.encode() in path.read_bytes():
                found.setdefault(board, path)
    return found


def _read_shifts(folders: Sequence[Path]) -> list[ShiftMaps]:
    """Where two folders have maps of the same samples, those of the first."""
    shifts: dict[object, ShiftMaps] = {}
    for folder in folders:
        for path in sorted(folder.glob("shift/*.json"), key=lambda path: path.stem):
            try:
                maps = ShiftMaps.read(path)
                shifts.setdefault((maps.scenario.fingerprint, *maps.variant), maps)
            except (UserError, OSError) as error:
                note(f"Skipped shift maps. {error}")
    return list(shifts.values())


def _state(sources: str, out: Path) -> str:
    written = [out / "index.html", *out.glob("leaderboard.*"), *out.glob("pages/*")]
    return digest(sources, _stamps(written))


def _stamps(paths: Sequence[Path]) -> str:
    stats = {str(path): path.stat() for path in paths if path.is_file()}
    return digest({name: (stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()})
