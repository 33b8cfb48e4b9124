"""``cybercl verify``."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cybercl.cli import options
from cybercl.errors import RunError, UserError

SHOWN = 8
"""Differences printed for one file. JSON has them all."""


def verify(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Submissions, or folders.")],
    static: Annotated[bool, Option("--static", help="Only check the files. Run nothing.")] = False,
    install: Annotated[
        bool, Option("--install", help="Install and run their plugins, in a throw-away venv.")
    ] = False,
    record: Annotated[
        bool, Option("--record", help="For maintainers: enter the re-runs in verified.json.")
    ] = False,
    runs: Annotated[
        Path | None, Option(help="A results folder of your own, to reuse runs from and add to.")
    ] = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    json: options.Json = False,
) -> None:
    """Check submissions, run them again, and say whether they hold."""
    from cybercl.progress import printable
    from cybercl.submissions import verifying

    # What a plugin prints must not land in the report.
    with redirect_stdout(sys.stderr):
        verdicts = verifying.verify(
            paths,
            static=static,
            install=install,
            record=record,
            runs=runs,
            jobs=jobs,
            timeout=timeout,
        )
    counts = Counter(each.verdict for each in verdicts)
    if json:
        options.print_json([each.model_dump() for each in verdicts])
    else:
        for each in verdicts:
            shown = each.differences[:SHOWN]
            if each.differences[SHOWN:]:
                shown.append(f"and {len(each.differences) - SHOWN} more")
            details = [f"  {line}" for line in [*shown, *each.remarks]]
            for line in [f"{each.verdict:<11}{each.file}", *details]:
                print(printable(line.replace("\n", " ")))
        if len(verdicts) > 1:
            print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    if counts["failed"]:
        raise RunError(f"{counts['failed']} of {len(verdicts)} failed verification.")
    if counts["not-run"]:
        raise UserError(f"{counts['not-run']} of {len(verdicts)} could not be run here.")
