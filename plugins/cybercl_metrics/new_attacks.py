"""What a stream cost in labels, and how it met attack types that it had no label for."""

from statistics import fmean

from cybercl import History

DETECTED = 0.5
"""A type counts as detected in a period in which this share of its rows is flagged."""


def labels_used(history: History) -> float:
    return history.labels


def novel_detection_rate(history: History) -> float | None:
    """The share flagged of all rows whose type the strategy had had no label for by then."""
    rows = caught = 0
    for cell in history.cells:
        for name in cell.rows.keys() - cell.labelled:
            rows += cell.rows[name]
            caught += cell.caught[name]
    return caught / rows if rows else None


def periods_undetected(history: History) -> float | None:
    """How many of a new attack type's periods pass before it is detected.

    It is the mean over the types that first occur in a scored period. One that is never
    detected counts all its periods.
    """
    missed: dict[str, int] = {}
    detected = set(history.warm_up)
    for cell in history.cells:
        for name in cell.rows.keys() - detected:
            missed.setdefault(name, 0)
            if cell.caught[name] >= DETECTED * cell.rows[name]:
                detected.add(name)
            else:
                missed[name] += 1
    return fmean(missed.values()) if missed else None
