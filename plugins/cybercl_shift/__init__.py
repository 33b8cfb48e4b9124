"""Interference, the shift measures of Lian et al. (section 2.2), and one for labels."""

from collections.abc import Iterator
from functools import partial

import cybercl

EMULATOR = f"{__name__}.emulator:Emulator"
# POT is only ever given NumPy arrays, and would otherwise take seconds to import these libraries.
NUMPY_ONLY = [f"POT_BACKEND_DISABLE_{name}" for name in ("PYTORCH", "JAX", "CUPY", "TENSORFLOW")]
_metric = partial(cybercl.ShiftMetricSpec, switches=tuple(NUMPY_ONLY))


@cybercl.hookimpl
def cybercl_shift_metrics() -> Iterator[cybercl.ShiftMetricSpec]:
    yield _metric(
        "interference",
        f"{__name__}.interference:interference",
        title="Interference",
        summary="The MCC that small networks have lost on one task after learning another",
        needs_labels=True,
        sequential=True,
        directed=True,
        as_learnt=True,
    )
    yield _metric(
        "cosine",
        f"{__name__}.cosine:cosine",
        title="Cosine similarity",
        summary="Mean cosine between two tasks' rows, over that within each",
        similarity=True,
    )
    yield _metric(
        "wasserstein",
        f"{__name__}.transport:wasserstein",
        title="Wasserstein distance",
        summary="Exact cost of moving one task's rows onto the other's",
    )
    yield _metric(
        "emulator_wasserstein",
        f"{__name__}.emulator:emulator_wasserstein",
        title="Emulator Wasserstein distance",
        summary="How far one task's VAE moves the other's rows",
        model=EMULATOR,
    )
    yield _metric(
        "emulator_cross_entropy",
        f"{__name__}.emulator:emulator_cross_entropy",
        title="Emulator cross entropy",
        summary="How badly one task's classifier labels the other's rows",
        model=EMULATOR,
        needs_labels=True,
    )
    yield _metric(
        "label_shift",
        f"{__name__}.labels:jensen_shannon",
        title="Label shift",
        summary="Jensen-Shannon divergence of the labels' shares, in bits",
        needs_labels=True,
    )
