"""Baselines that need no torch."""

from collections.abc import Iterator

import cybercl
from cybercl_baselines import papers


@cybercl.hookimpl
def cybercl_strategies() -> Iterator[cybercl.StrategySpec]:
    yield cybercl.StrategySpec(
        "constant",
        "cybercl_baselines.constant:Constant",
        summary="Calls every row benign",
        multiclass=True,
        baseline=True,
        trivial=True,
    )
    yield cybercl.StrategySpec(
        "stump",
        "cybercl_baselines.stump:Stump",
        summary="One threshold on one feature, which exposes shortcuts",
        trivial=True,
        tuning_trials=12,
    )
    yield cybercl.StrategySpec(
        "lookup",
        "cybercl_baselines.lookup:Lookup",
        summary="The best table on one or two columns, which exposes fingerprints",
        stored_rows="memory",
        multiclass=True,
        trivial=True,
    )
    yield cybercl.StrategySpec(
        "nearest",
        "cybercl_baselines.nearest:Nearest",
        summary="One nearest neighbour in a memory, which exposes near twins",
        stored_rows="memory",
        multiclass=True,
        trivial=True,
        paper=papers.NEAREST,
    )
    yield cybercl.StrategySpec(
        "linear-svm",
        "cybercl_baselines.linear_svm:LinearSvm",
        summary="A linear SVM refitted on all labels so far",
        stored_rows="all",
        multiclass=True,
        paper=papers.SVM,
    )
    yield cybercl.StrategySpec(
        "trees",
        "cybercl_baselines.trees:Trees",
        summary="A forest refitted on the task and a balanced memory",
        stored_rows="memory",
        multiclass=True,
        paper=papers.EXTRA_TREES,
        tuning_trials=12,
    )
    yield cybercl.StrategySpec(
        "analytic",
        "cybercl_baselines.analytic:Analytic",
        summary="Class-balanced ridge on random features, from running sums",
        multiclass=True,
        tuning_trials=12,
    )
    yield cybercl.StrategySpec(
        "boosted-trees",
        "cybercl_baselines.boosted_trees:BoostedTrees",
        summary="Gradient-boosted trees refitted on the task and a balanced memory",
        stored_rows="memory",
        multiclass=True,
        paper=papers.BOOSTING,
        tuning_trials=12,
    )
    yield cybercl.StrategySpec(
        "cbrs",
        "cybercl_baselines.cbrs:Cbrs",
        summary="An MLP with replay from a class-balancing reservoir",
        stored_rows="memory",
        multiclass=True,
        paper=papers.CBRS,
        tuning_trials=12,
    )
    yield cybercl.StrategySpec(
        "pseudo-labels",
        "cybercl_baselines.pseudo_labels:PseudoLabels",
        summary="cbrs, which also learns its confident answers on unlabelled rows",
        stored_rows="memory",
        multiclass=True,
        paper=papers.PSEUDO_LABELS,
        tuning_trials=12,
    )
