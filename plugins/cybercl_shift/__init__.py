"""Interference, the shift measures of Lian et al. (section 2.2), and one for labels."""

from collections.abc import Iterator

import cybercl

EMULATOR = f"{__name__}.emulator:Emulator"


@cybercl.hookimpl
def cybercl_shift_metrics() -> Iterator[cybercl.ShiftMetricSpec]:
    yield cybercl.ShiftMetricSpec(
        "interference",
        f"{__name__}.interference:interference",
        title="Interference",
        summary="The MCC that small networks have lost on one task after learning another",
        needs_labels=True,
        sequential=True,
        directed=True,
        as_learnt=True,
    )
    yield cybercl.ShiftMetricSpec(
        "cosine",
        f"{__name__}.cosine:cosine",
        title="Cosine similarity",
        summary="Mean cosine between two tasks' rows, over that within each",
        similarity=True,
    )
    yield cybercl.ShiftMetricSpec(
        "wasserstein",
        f"{__name__}.transport:wasserstein",
        title="Wasserstein distance",
        summary="Exact cost of moving one task's rows onto the other's",
    )
    yield cybercl.ShiftMetricSpec(
        "emulator_wasserstein",
        f"{__name__}.emulator:emulator_wasserstein",
        title="Emulator Wasserstein distance",
        summary="How far one task's VAE moves the other's rows",
        model=EMULATOR,
    )
    yield cybercl.ShiftMetricSpec(
        "emulator_cross_entropy",
        f"{__name__}.emulator:emulator_cross_entropy",
        title="Emulator cross entropy",
        summary="How badly one task's classifier labels the other's rows",
        model=EMULATOR,
        needs_labels=True,
    )
    yield cybercl.ShiftMetricSpec(
        "label_shift",
        f"{__name__}.labels:jensen_shannon",
        title="Label shift",
        summary="Jensen-Shannon divergence of the labels' shares, in bits",
        needs_labels=True,
    )
