"""The built-in scenario generators."""

from collections.abc import Iterator

import cybercl


@cybercl.hookimpl
def cybercl_generators() -> Iterator[cybercl.GeneratorSpec]:
    yield cybercl.GeneratorSpec(
        "mixtures",
        "cybercl_generators.mixtures:mixtures",
        summary="Each task has the shares of labels and clusters that the recipe lists",
        draft="cybercl_generators.drafts:draft",
        search="cybercl_generators.made_to_order:search",
        curves="cybercl_generators.clustering:curves",
    )
    yield cybercl.GeneratorSpec(
        "rotation",
        "cybercl_generators.rotation:rotation",
        summary="One cluster of one attack a task: attacks return, clusters never do",
        curves="cybercl_generators.clustering:curves",
    )
    yield cybercl.GeneratorSpec(
        "groups",
        "cybercl_generators.groups:groups",
        summary="One task for each capture, file, day or label, at the natural class ratio",
    )
    yield cybercl.GeneratorSpec(
        "timeline",
        "cybercl_generators.timeline:timeline",
        summary="Consecutive periods, each tested on rows that come after its training rows",
    )
    yield cybercl.GeneratorSpec(
        "periods",
        "cybercl_generators.periods:periods",
        summary="A stream in time order: a warm-up, then each hour, day, week or month",
    )
    yield cybercl.GeneratorSpec(
        "distinct",
        "cybercl_generators.distinct:distinct",
        summary="Tasks or periods of chosen files and attacks, with one row for each vector",
    )
