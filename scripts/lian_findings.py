"""The findings of Lian et al., each with the rule that says whether it holds."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.stats import spearmanr

import cybercl
from cybercl.reports.series import Series
from cybercl.shift.record import ShiftMaps

INFIL, DOS, ALL = "infil-8", "dos-10", "all-20"
DATA = {INFIL: "cic-ids2018-infiltration", DOS: "cic-ids2018-sample", ALL: "cic-ids2018-sample"}
W, EMULATED, CE = "wasserstein", "emulator_wasserstein", "emulator_cross_entropy"
SKILL = 0.75
"""Accuracy that counts as skill. Calling every flow benign scores 0.70."""

Finding = tuple[str, str, str, str, bool | None]
"""The paper's section, its claim, our rule, our figure, and whether the rule is met."""


def dos_pairs() -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """The pairs of tasks that share a cluster, and those that share an attack type only."""
    frozen = cybercl.load_scenario(DOS, DATA[DOS])
    pools = [
        {name: frozen.store.label[rows[0]] for name, rows in task.items() if len(rows)}
        for task in (frozen.taken(index, "train") for index in range(len(frozen)))
    ]
    attacks = [{name: label for name, label in task.items() if label} for task in pools]
    pairs = list(combinations(range(len(attacks)), 2))
    cluster = [(i, j) for i, j in pairs if attacks[i].keys() & attacks[j].keys()]
    kind = [(i, j) for i, j in pairs if {*attacks[i].values()} & {*attacks[j].values()}]
    return cluster, [pair for pair in kind if pair not in cluster]


def on_maps(maps: dict[str, ShiftMaps]) -> Iterator[Finding]:
    def cells(name: str, metric: str) -> np.ndarray:
        return np.array(maps[name].maps[metric].between)

    def over_floor(name: str, metric: str) -> float:
        return cells(name, metric).mean() / np.mean(maps[name].maps[metric].noise_floor)

    def below(first: str, second: str, *metrics: str) -> tuple[str, bool]:
        means = [(cells(first, m).mean(), cells(second, m).mean()) for m in metrics]
        return "; ".join(f"{a:.3f} against {b:.3f}" for a, b in means), all(a < b for a, b in means)

    least = cells(DOS, "cosine").min()
    yield "3.2", "DoS tasks have cosines above 0.9", "every pair", f"least {least:.3f}", least > 0.9
    ratios = [over_floor(DOS, metric) for metric in (W, EMULATED)]
    yield (
        "3.2",
        "Both Wasserstein distances are high on `dos-10`",
        "each mean is twice its noise floor or more",
        f"exact {ratios[0]:.1f}×, emulator {ratios[1]:.1f}×",
        min(ratios) >= 2,
    )
    most = cells(DOS, CE).max()
    yield "3.2", "No DoS cross entropy passes 10", "every pair", f"most {most:.2f}", most <= 10
    values = maps[DOS].maps[CE].values
    shared, unshared = (np.mean([values[i][j] for i, j in pairs]) for pairs in dos_pairs())
    yield (
        "3.2, 3.3",
        "Reusing clusters brings tasks closer",
        "mean cross entropy is lower for pairs that share a cluster than for those that share "
        "only an attack type",
        f"{shared:.2f} against {unshared:.2f}",
        shared < unshared,
    )
    yield (
        "3.2",
        "DoS task 9 has cross entropies of 1 and 0.59 with tasks 4 and 6",
        "none: the paper does not give its tasks' make-up",
        f"{values[8][3]:.2f} and {values[8][5]:.2f} in our recipe",
        None,
    )
    yield (
        "3.2",
        "`dos-10` has a lower mean cosine than `all-20`",
        "as stated",
        *below(DOS, ALL, "cosine"),
    )
    if EMULATED in maps[ALL].maps:
        claim = "`all-20` has lower mean Wasserstein distances than `dos-10`"
        yield "3.2", claim, "both exact and emulator", *below(ALL, DOS, W, EMULATED)
    high = (cells(ALL, CE) > 6).mean()
    claim = "About 80% of `all-20`'s cross entropies pass 6"
    yield "3.2", claim, "70% to 90%", f"{high:.0%}", 0.7 <= high <= 0.9
    low, infil = ((cells(name, CE) < 6).mean() for name in (ALL, INFIL))
    claim = "More cross entropies are under 6 in `all-20` (20%) than in `infil-8` (9%)"
    yield "3.2", claim, "the larger share", f"{low:.0%} against {infil:.0%}", low > infil
    yield (
        "3.2",
        "`all-20` shifts less than `infil-8`, in X and in Y given X",
        "both mean Wasserstein distance and mean cross entropy",
        *below(ALL, INFIL, W, CE),
    )
    ratio = over_floor(INFIL, W)
    rule = "`infil-8`'s mean Wasserstein distance is twice its noise floor or more"
    yield "3.3", "Clustering makes a large shift in X given Y", rule, f"{ratio:.1f}×", ratio >= 2
    (entropy, lower), (cosine, higher) = below(DOS, ALL, CE), below(ALL, DOS, "cosine")
    yield (
        "3.3",
        "Similar attack types lessen the shift in Y given X and raise the cosine",
        "mean cross entropy is lower on `dos-10` than on `all-20`, and mean cosine lower on "
        "`all-20` than on `dos-10`",
        f"{entropy}; {cosine}",
        lower and higher,
    )


def on_strategies(
    maps: dict[str, ShiftMaps], runs: dict[tuple[str, str], Series]
) -> Iterator[Finding]:
    def aged(name: str, strategy: str, least: int = 1, most: int = 99) -> float:
        """Mean accuracy on tasks that were learnt between so many steps ago."""
        matrix = runs[name, strategy].matrix
        age = np.subtract.outer(*[np.arange(len(matrix))] * 2)
        return matrix[(least <= age) & (age <= most)].mean()

    def listed(values: dict[str, float]) -> str:
        return ", ".join(f"{name} {value:.3f}" for name, value in values.items())

    for strategy in "naive", "ewc":
        past, now = aged(INFIL, strategy), aged(INFIL, strategy, 0, 0)
        yield (
            "3.2",
            f"On `infil-8`, {strategy} does well on the current task only",
            f"accuracy is above {SKILL} on the current task and not on past ones",
            f"current {now:.3f}, past {past:.3f}",
            past <= SKILL < now,
        )
        kept = {name: aged(name, strategy) for name in (DOS, ALL)}
        claim = f"On the other two, {strategy} keeps something"
        rule = f"accuracy on past tasks is above {SKILL} on both"
        yield "3.2", claim, rule, listed(kept), min(kept.values()) > SKILL
    ewc, naive = (runs[ALL, strategy].matrix for strategy in ("ewc", "naive"))
    first, later = (ewc - naive)[1:, 0].mean(), (ewc - naive).diagonal()[1:].mean()
    yield (
        "3.2",
        "ewc stays near the first task, which holds back later ones",
        "on `all-20` it beats naive by 0.02 on task 1, and trails it by 0.02 on new tasks",
        f"task 1 {first:+.3f}, new tasks {later:+.3f}",
        first >= 0.02 and later <= -0.02,
    )
    pools = {name: runs[name, "joint-pool"].matrix for name in DATA}
    lost = {name: (each.diagonal() - each[-1])[:-1].mean() for name, each in pools.items()}
    yield (
        "3.2",
        "Joint learning fades on early tasks as their share of rows falls",
        "joint-pool loses 0.01 of accuracy on them in two scenarios or more",
        listed(lost),
        sum(each >= 0.01 for each in lost.values()) >= 2,
    )
    i, j = np.tril_indices(len(pools[INFIL]), -1)
    apart = np.array(maps[INFIL].maps[W].values)[i, j]
    rank = spearmanr(apart, pools[INFIL][i, j] - pools[INFIL][i - 1, j]).statistic
    yield (
        "3.2",
        "Joint learning recovers on a task when a close one arrives",
        "on `infil-8`, joint-pool's gain on a past task has a rank correlation of −0.2 or less "
        "with its distance from the new one",
        f"{rank:.2f}",
        rank <= -0.2,
    )
    recent, old = aged(DOS, "lwf", 1, 2), aged(DOS, "lwf", 3)
    yield (
        "3.2",
        "On `dos-10`, lwf works on recent tasks only",
        "accuracy is 0.05 higher on the last two past tasks than on older ones",
        f"{recent:.3f} against {old:.3f}",
        recent - old >= 0.05,
    )
    lwf = runs[INFIL, "lwf"].matrix
    first, others = lwf[1:, 0].mean(), lwf[i[j > 0], j[j > 0]].mean()
    yield (
        "3.2",
        "On `infil-8`, lwf fails to carry task 1 forward",
        "later accuracy is 0.02 lower on it than on the other past tasks",
        f"{first:.3f} against {others:.3f}",
        others - first >= 0.02,
    )
    mean = aged(ALL, "lwf", 0)
    claim = "On `all-20`, lwf's accuracy averages about 0.7"
    yield "3.2", claim, "0.65 to 0.75 over tasks seen", f"{mean:.3f}", 0.65 <= mean <= 0.75
    ranks = {s: runs[ALL, s].correlation(maps[ALL].maps[W]) or 0 for s in ("naive", "ewc")}
    yield (
        "3.3",
        "Naive and ewc forget where the shift is large",
        "on `all-20`, accuracy lost has a rank correlation of 0.2 or more with the Wasserstein "
        "distance, for both",
        listed(ranks),
        min(ranks.values()) >= 0.2,
    )
    finals = {name: each.matrix[-1].mean() for (name, s), each in runs.items() if s == "joint"}
    claim = "Joint learning works, given enough rows of each task"
    rule = "joint ends with an accuracy of 0.9 or more on all three"
    yield "3.3", claim, rule, listed(finals), min(finals.values()) >= 0.9
    yield "3.3", "lwf behaves oddly", "none: no behaviour is named", "", None
    claim = "Shift maps beside score maps give insight"
    yield "3.3", claim, "none: a judgement. `cybercl report` draws both", "", None
