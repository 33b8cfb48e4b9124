"""``cybercl report``."""

from pathlib import Path
from typing import Any

from cybercl.api.selection import Scenarios, chosen_scenarios
from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.reports.own_files import write_files
from cybercl.reports.pages import report_page
from cybercl.reports.publish import publish
from cybercl.reports.report import comparisons, report_text
from cybercl.reports.series import series_of
from cybercl.reports.shift_files import write_maps
from cybercl.results.boards import boards_of, read_results
from cybercl.running.result import Result
from cybercl.scenarios.composition import composition
from cybercl.scenarios.loading import load, open_scenario
from cybercl.scenarios.lock import Lock
from cybercl.shift.maps import compute_maps, stale, suitable
from cybercl.shift.record import VARIANTS, ShiftMaps, shift_path
from cybercl.workers.jobs import Workers


def write_reports(
    scenario: Scenarios, data: str | None, metric: str | None, out: Path, workers: Workers
) -> list[dict[str, Any]]:
    """A page for each named scenario, or else for each that has runs in ``out``."""
    results = [each for each in read_results(out / "runs") if not each.scenario.orders]
    if scenario is not None:
        chosen = chosen_scenarios(scenario, data)
    else:
        ran = sorted({(each.scenario.name, each.scenario.data) for each in results})
        chosen = []
        for name, on in (each for each in ran if data in (None, each[1])):
            try:
                chosen.append(open_scenario(name, on))
            except UserError as error:
                note(f"Skipped {name} on {on}. {error} --scenario also takes a recipe's path.")
    if not chosen:
        raise UserError(f"{out} holds no runs to report on. Give --scenario, or another --out.")
    reports = [_write_report(lock, results, metric, out, workers) for lock in chosen]
    if results:
        publish(out)  # Each board links to its report.
    return reports


def _write_report(
    lock: Lock, results: list[Result], metric: str | None, out: Path, workers: Workers
) -> dict[str, Any]:
    scenario = lock.scenario
    own = [each for each in results if each.scenario.fingerprint == scenario.fingerprint]
    board = next(iter(boards_of(own, folders=[out])), None)
    series = series_of(board, metric) if board else []
    if not own:
        others = {each.scenario.data for each in results if each.scenario.name == scenario.name}
        hint = "".join(f" It has some with --data {on}." for on in sorted(others - {scenario.data}))
        note(f"{out} holds no run on {scenario.title}, so the page shows no strategy.{hint}")
    shifts = _shifts(lock, out, workers)
    compared = comparisons(shifts, series)
    name = report_page(scenario)
    text = report_text(composition(load(lock)), board, shifts, series, compared)
    return {
        "scenario": scenario.name,
        **scenario.model_dump(include={"data", "synthetic", "fingerprint"}),
        "page": str(write_files(out / "reports", {name: text})[name]),
        "metric": series[0].metric if series else None,
        "correlations": {
            each.row.label: {one.title: one.correlations[index] for one in compared}
            for index, each in enumerate(series)
        },
    }


def _shifts(lock: Lock, out: Path, workers: Workers) -> list[ShiftMaps]:
    """Those in ``out``. Without plain ones, it adds the measures that fit no model to each task."""
    scenario = lock.scenario
    stored = (ShiftMaps.cached(shift_path(out, scenario, *variant)) for variant in VARIANTS)
    shifts = [
        maps
        for maps in stored
        if maps and maps.scenario.fingerprint == scenario.fingerprint and not stale(maps)
    ]
    if not shifts or shifts[0].variant:
        quick = [spec for spec in suitable(scenario) if not spec.model]
        write_maps(compute_maps(lock, quick, workers, {}), out)
        shifts.insert(0, ShiftMaps.read(shift_path(out, scenario)))
    return shifts
