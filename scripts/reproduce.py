"""Writes docs/reproduction.md: python scripts/reproduce.py RESULTS [landminedata.mat]"""

import sys
from pathlib import Path

import reproduce_android
import reproduce_ella
import reproduce_shift

HEAD = """\
# Reproduction

Our figures beside the published ones. `make reproduction DATA=FOLDER` writes this page from
[the reference data](../CONTRIBUTING.md#the-reference-leaderboard), and prints each label's cluster
counts and each reading's figures.
"""

if __name__ == "__main__":
    landmine = next((path for path in map(Path, sys.argv[2:]) if path.is_file()), None)
    out = Path(sys.argv[1])
    sections = [
        HEAD,
        reproduce_android.section(out),
        reproduce_shift.section(out),
        reproduce_ella.section(landmine),
    ]
    page = Path(__file__).parents[1] / "docs" / "reproduction.md"
    page.write_text("\n".join(sections), encoding="utf-8")
