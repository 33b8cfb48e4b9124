from pathlib import Path

import polars as pl
import pytest

import cybercl
from cybercl import registry
from cybercl.data.feature_view import FeatureView


@pytest.fixture
def read():
    """Imports files, given as paths or as their content, and returns what scenarios would see."""

    def call(*files, include=(), options=None, **settings):
        paths = []
        for number, file in enumerate(files):
            paths.append(file if isinstance(file, Path) else Path(f"file{number}.csv"))
            if not isinstance(file, Path):
                paths[-1].write_bytes(file.encode() if isinstance(file, str) else file)
        dataset = cybercl.import_data("mine", paths, replace=True, **settings)
        return pl.concat(
            FeatureView(dataset, dataset.parts, include, options or {}).frames
        ).collect()

    return call


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    """A folder for cards, in place of the shipped ones, so that no real address can be reached."""
    folder = tmp_path / "shelf"
    return lambda: monkeypatch.setattr(registry, "benchmark_folders", lambda: [folder]) or folder


@pytest.fixture
def snapshot(home):
    return lambda: {p: p.read_bytes() for p in (home / "datasets").rglob("*") if p.is_file()}
