"""Shift maps and drift curves as tables in a terminal."""

from rich.text import Text

from cybercl.progress import printable
from cybercl.reports import shift_wording as words
from cybercl.reports.wording import number
from cybercl.shift.record import ShiftMap, ShiftMaps
from cybercl.tables import print_table, stdout

NEAR, FAR = (247, 251, 255), (8, 69, 148)


def print_maps(maps: ShiftMaps) -> None:
    fit, first = words.fit_table(maps), words.first_number(maps)
    if maps.scenario.in_time:
        _print_drift(maps)
    else:
        rows = [
            [i + 1, name, task.rows, task.distinct, *(number(each[i], 2) for each in fit.values())]
            for i, (name, task) in enumerate(zip(maps.scenario.tasks, maps.tasks, strict=True))
        ]
        print_table(f"Tasks of {maps.title}", ["task", "name", "rows", "distinct", *fit], rows)
    for shift in maps.maps.values():
        stdout.print(printable(f"{shift.title}: {maps.title}"), style="bold")
        _print_map(shift)
        stdout.print(f"{words.summary(shift)}\n", style="dim")
    if maps.moved:
        print_table(
            f"Features that moved most: {maps.title}",
            ["feature", "mean Wasserstein-1", "most between"],
            [
                [m.name, number(m.distance), " and ".join(str(i + first) for i in m.farthest)]
                for m in maps.moved
            ],
        )
    scores = " Fit scores are on unseen rows: 1 is perfect, 0 a constant guess." if fit else ""
    stdout.print(f"{words.sample(maps)} {words.FLOOR}{scores}", style="dim")


def _print_drift(maps: ShiftMaps) -> None:
    rows = []
    for i, (name, task) in enumerate(zip(maps.scenario.tasks, maps.tasks, strict=True)):
        pairs = [(each.from_warm_up[i], each.from_previous[i]) for each in maps.drift.values()]
        cells = ["/".join(words.cell(value, 2) for value in pair) for pair in pairs]
        rows.append(
            [i, words.short(name, 20), *cells, words.short(task.moved[0], 20) if task.moved else ""]
        )
    floors = [words.cell(words.mean(each.noise_floor), 2) for each in maps.drift.values()]
    print_table(
        f"Drift from the warm-up/from the period before: {maps.title}",
        ["", "period", *maps.drift, "moved most"],
        [*rows[1:], [None, "mean noise floor", *floors, ""]],
    )


def _print_map(shift: ShiftMap) -> None:
    """Under the noise floors, in blocks that fit the width. Of a symmetric map, one triangle."""
    ends, digits = words.scale(shift), words.digits(shift)
    width = 1 + max([4, *(len(words.cell(value, digits)) for value in words.known(shift))])

    def line(head: object, values: list[float | None]) -> Text:
        text = Text(f"{head:>5} ")
        for value in values:
            style = None if value is None else _style(words.shade(value, ends))
            text.append(words.cell(value, digits).rjust(width), style)
        return text

    count, across = len(shift.values), max(1, (stdout.width - 6) // width)
    for start in range(0, count, across):
        stop = min(start + across, count)
        heads = "".join(f"{j + 1:>{width}}" for j in range(start, stop))
        stdout.print(f" task {heads}", style="bold")
        lines = [line("floor", shift.noise_floor[start:stop])]
        for i, row in enumerate(shift.values):
            if shown := row[start : stop if shift.directed else min(i + 1, stop)]:
                lines.append(line(i + 1, shown))
        stdout.print(Text("\n").join(lines))


def _style(shade: float) -> str:
    colour = ",".join(str(round(a + shade * (b - a))) for a, b in zip(NEAR, FAR, strict=True))
    return f"{'bright_white' if shade > 0.6 else 'black'} on rgb({colour})"
