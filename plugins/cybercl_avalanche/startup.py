"""Imports Avalanche quietly."""

import warnings

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import avalanche  # noqa: F401
