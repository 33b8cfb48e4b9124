"""Digests of code, made without importing it. They say when a stored result has gone stale."""

import hashlib
import importlib.util
import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import Distribution, PackageNotFoundError, version
from pathlib import Path

from cybercl.specs import Spec

_IMPORT = re.compile(rb"^[ \t]*(?:from|import) +(\w+)", re.MULTILINE)
_QUOTED_FILE = re.compile(rb"""["']([\w./-]{1,200}\.\w{1,12})["']""")
_DOWNSTREAM = {"api", "authoring", "cli", "reference", "reports", "results", "shift", "submissions"}
"""The parts of the engine that only use a run's numbers."""


def source_hash(spec: Spec) -> str:
    """SHA-256 over the Python source of the whole package that holds the spec's code."""
    files = _files(spec.module.partition(".")[0])
    sources = {name: path for name, path in files.items() if path.suffix == ".py" or name == Path()}
    return _hash(sources) if sources else "missing"


def package_hash(spec: Spec) -> str:
    """Like ``source_hash``, but over the package's data files too."""
    files = _files(spec.module.partition(".")[0])
    return _hash(files) if files else "missing"


def code_key(spec: Spec) -> str:
    """Covers every file of the spec's package, and the uninstalled modules and files it names."""
    found: dict[str, str] = {}
    waiting = [spec.module.partition(".")[0]]
    while waiting:
        module = waiting.pop()
        if module in found:
            continue
        files = _files(module)
        for name, path in list(files.items()):
            if path.suffix != ".py":
                continue
            beside, source = path.parents[len(name.parts)], path.read_bytes()
            for quoted in map(bytes.decode, _QUOTED_FILE.findall(source)):
                if (beside / quoted).is_file():
                    files[Path("beside", quoted)] = beside / quoted
            if beside.name not in ("site-packages", "dist-packages"):
                for used in map(bytes.decode, _IMPORT.findall(source)):
                    if (beside / used).is_dir() or (beside / f"{used}.py").is_file():
                        waiting.append(used)
        found[module] = _hash(files)
    return hashlib.sha256(repr((spec.target, sorted(found.items()))).encode()).hexdigest()


@cache
def engine_key() -> str:
    """Covers the engine's code from a stored dataset to a score."""
    files = _files("cybercl")
    return _hash({name: path for name, path in files.items() if name.parts[0] not in _DOWNSTREAM})


@cache
def required_versions(package: Distribution) -> dict[str, str]:
    """The installed version of each library that a package says it needs."""
    found = {}
    for requirement in package.requires or []:
        name = re.split(r"[^\w.-]", requirement)[0]
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found


def named_files_key(values: Iterable[object]) -> str:
    """Covers the files that settings name, such as a file of weights."""
    paths = [Path(value) for value in values if isinstance(value, str) and len(value) < 250]
    return _hash({path: path for path in paths if path.is_file()})


def _files(module: str) -> dict[Path, Path]:
    """The files of a top-level package or module, by their paths within it."""
    found = importlib.util.find_spec(module)
    if found is None:
        return {}
    files = {}
    for root in map(Path, found.submodule_search_locations or []):
        for path in root.rglob("*"):
            name = path.relative_to(root)
            if path.is_file() and not any(part.startswith((".", "__pyc")) for part in name.parts):
                files[name] = path
    if not files and found.has_location and found.origin:
        files[Path()] = Path(found.origin)
    return files


def _hash(files: dict[Path, Path]) -> str:
    digest = hashlib.sha256()
    for name, path in sorted(files.items()):
        with path.open("rb") as file:
            digest.update(name.as_posix().encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
