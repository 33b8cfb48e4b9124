"""``cybercl submit``."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from cybercl.cli import options


def submit(
    author: Annotated[str, Option(help="The name to show on the leaderboard.")],
    strategy: Annotated[str, Option(metavar="A,B", help="Default: every one in --out.")] = "",
    scenario: Annotated[str, Option(metavar="X,Y", help="Default: every one in --out.")] = "",
    data: Annotated[str | None, Option(help="Only the runs on this dataset.")] = None,
    paper: Annotated[str, Option(help="The paper's address or citation.")] = "",
    requirement: Annotated[
        str | None, Option(help="What pip installs: NAME==VERSION or git+https://...@COMMIT.")
    ] = None,
    tuning_trials: Annotated[
        int | None, Option(min=0, help="Settings that you tried. Default: as the runs record.")
    ] = None,
    out: options.Out = Path("results"),
    to: Annotated[Path, Option(help="The leaderboard's folder.")] = Path("leaderboard"),
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    json: options.Json = False,
) -> None:
    """Check the strategies of finished runs, and write their submissions for the leaderboard."""
    from cybercl.api.selection import items_of
    from cybercl.progress import printable
    from cybercl.submissions import submitting
    from cybercl.workers.opening import open_workers

    claim = submitting.Claim(author, paper, requirement, tuning_trials)
    strategies, scenarios = (items_of(names) if names else [] for names in (strategy, scenario))
    with open_workers(jobs, timeout) as workers:
        paths = submitting.submit(out, to, claim, workers, strategies, scenarios, data)
    if json:
        options.print_json([str(path) for path in paths])
        return
    name = "-".join(strategies[:3]) or "results"
    steps = [
        ["cybercl", "leaderboard", str(to), "--readme"],
        ["git", "switch", "-c", f"submit-{name}"],
        ["git", "add", str(to)],
        ["git", "commit", "-m", f"Submit {name}"],
        ["git", "push", "-u", "origin", f"submit-{name}"],
    ]
    lines = [f"Wrote {path}" for path in paths]
    lines += ["", f"Check: cybercl verify {shlex.quote(str(paths[-1]))}"]
    lines += ["Then, in your fork of cybercl:", *(f"  {shlex.join(step)}" for step in steps)]
    print(printable("\n".join([*lines, "and open a pull request."])))
