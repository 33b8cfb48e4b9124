"""``cybercl tune``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cybercl.cli import options
from cybercl.tables import print_table


def tune(
    strategy: options.Strategies = None,
    scenario: options.Scenarios = None,
    data: options.Data = None,
    trials: Annotated[int, Option(help="Trials for each strategy.")] = 24,
    seeds: Annotated[int, Option(help="Replicates of each trial.")] = 1,
    settings: options.Settings = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    cluster: options.Cluster = None,
    device: options.Device = "cpu",
    out: Annotated[Path, Option(help="The parameter file. A search in it is resumed.")] = Path(
        "params.json"
    ),
    json: options.Json = False,
) -> None:
    """Search hyperparameters on training-side rows, for `run --params`."""
    from cybercl.api.tune import tune
    from cybercl.parameters import parse_settings
    from cybercl.progress import note

    found = tune(
        strategy,
        scenario,
        data=data,
        trials=trials,
        seeds=seeds,
        set=parse_settings(settings or []),
        jobs=jobs,
        timeout=timeout,
        cluster=cluster,
        device=device,
        out=out,
    )
    if json:
        options.print_json(found.model_dump(mode="json"))
    else:
        rows = [
            (
                name,
                each.trials,
                each.score,
                " ".join(f"{k}={v}" for k, v in each.parameters.items()),
            )
            for name, each in found.strategies.items()
        ]
        title = f"Tuned on the training side of {', '.join(found.scenarios)}"
        print_table(title, ["strategy", "trials", "score", "parameters"], rows)
    note(f"Use them with: cybercl run --params {out}")
