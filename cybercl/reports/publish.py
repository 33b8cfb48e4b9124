"""Writes the tables and the site into a folder that may hold anything else."""

import re
from collections.abc import Sequence
from pathlib import Path

from cybercl import registry
from cybercl.errors import UserError
from cybercl.locking import exclusively
from cybercl.progress import note
from cybercl.reports import exports
from cybercl.results.boards import Board, boards_of, read_results, result_files
from cybercl.shift.record import ShiftMaps
from cybercl.specs import MetricSpec
from cybercl.storage import digest, write_text
from cybercl.version import VERSION

_OURS = re.compile(rf'.{{0,40}}{exports.MARK}|scenario,data,synthetic,|\[(\]|{{"scenario")', re.S)
"""How a file starts that was written here, and so may be replaced or removed."""

_LOCK = ".site-lock"
_STATE = ".site-state"
"""A digest of what the site was made from and of its files, while it shows all runs."""


def publish(out: Path) -> Path:
    """Writes the leaderboard of every run in ``out`` there, and returns the site's first page."""
    with exclusively(out / _LOCK):
        files = result_files(out / "runs")
        code = [*Path(__file__).parent.glob("*.py"), *Path(__file__).parent.glob("templates/*")]
        stamps = _stamps([*files, *_shift_files(out), *out.glob("census/*.json"), *code])
        sources = digest(stamps, VERSION, repr(registry.specs(MetricSpec)))
        state = out / _STATE
        if not state.is_file() or state.read_bytes() != _state(sources, out).encode():
            results = read_results(out / "runs", cells=False)
            _write(boards_of(results, folders=[out]), out, out)
            if len(results) == len(files):  # Or else the damaged ones are to be reported again.
                write_text(state, _state(sources, out))
    return out / "index.html"


def write_site(boards: Sequence[Board], folder: Path, out: Path) -> Path:
    """Writes these boards, with the shift maps found in ``folder``, and returns the first page."""
    with exclusively(out / _LOCK):
        _write(boards, folder, out)
    return out / "index.html"


def check_replaceable(path: Path) -> None:
    if path.exists() and not _is_ours(path):
        raise UserError(
            f"{path} was not written by cybercl, and is left alone. Move it, or write to another "
            "folder."
        )


def _write(boards: Sequence[Board], folder: Path, out: Path) -> None:
    from cybercl.reports.site import site_files

    texts = {
        "leaderboard.md": exports.as_markdown(boards),
        "leaderboard.csv": exports.as_csv(boards),
        "leaderboard.json": exports.as_json(boards),
        "leaderboard.tex": exports.as_latex(boards),
        **dict(site_files(boards, _read_shifts(folder))),
    }
    files = {out / name: text for name, text in texts.items()}
    for path in files:
        check_replaceable(path)
    for path, text in files.items():
        if not path.is_file() or path.read_bytes() != text.encode():
            write_text(path, text)
    for path in (out / "pages").iterdir():
        if path not in files and _is_page(path) and _is_ours(path):
            path.unlink()


def _is_page(path: Path) -> bool:
    """A copy that someone made under another name is theirs."""
    name = r"[\w-]+\.[\w-]+\.[0-9a-f]{12}(\.[\w-]+\.[0-9a-f]{8})?\.(html|csv)"
    return bool(re.fullmatch(name, path.name))


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        start = file.read(80)
    return not start or bool(_OURS.match(start))


def _shift_files(folder: Path) -> list[Path]:
    return sorted((folder / "shift").glob("*.json"), key=lambda path: path.stem)


def _read_shifts(folder: Path) -> list[ShiftMaps]:
    shifts = []
    for path in _shift_files(folder):
        try:
            shifts.append(ShiftMaps.read(path))
        except (UserError, OSError) as error:
            note(f"Skipped shift maps. {error}")
    return shifts


def _state(sources: str, out: Path) -> str:
    written = [out / "index.html", *out.glob("leaderboard.*"), *out.glob("pages/*")]
    return digest(sources, _stamps(written))


def _stamps(paths: Sequence[Path]) -> str:
    stats = {str(path): path.stat() for path in paths if path.is_file()}
    return digest({name: (stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()})
