"""One cluster of one attack a task. Attacks take turns, and no cluster is used twice."""

from collections.abc import Mapping
from itertools import zip_longest

from pydantic import PositiveInt

from cybercl import BENIGN, Plan, Source, UserError
from cybercl_generators.clustering import (
    Clusters,
    K,
    cluster,
    count_vectors,
    read_labels,
    two_sided,
)
from cybercl_generators.mixtures import Mix, Share, compose


def rotation(
    source: Source,
    *,
    tasks: PositiveInt,
    k: dict[str, K],
    min_vectors: PositiveInt = 30,
    attack_share: Share = 0.3,
    train_rows: PositiveInt = 2000,
    test_rows: PositiveInt = 1000,
    train_attack_share: Share | None = None,
    repeat: PositiveInt = 1,
) -> Plan:
    """The attacks of ``k`` in its order. A k for benign rows makes their clusters rotate too.

    With ``repeat``, each task comes that many times in a row, as an attack lasts in a stream.
    """
    samples = read_labels(source, [BENIGN, *k])
    clusters = {label: cluster(source, samples[label], k[label]) for label in k}
    usable = {label: usable_clusters(found, min_vectors) for label, found in clusters.items()}
    benign = usable.pop(BENIGN, [])
    turns = take_turns(usable)
    if len(turns) < tasks or (BENIGN in k and not benign):
        raise UserError(
            f"tasks = {tasks} needs as many attack clusters of {min_vectors} or more distinct "
            f"vectors. {source.name} has {len(turns)}, and {len(benign)} such benign clusters. "
            "Lower 'tasks' or 'min_vectors', or change 'k'."
        )
    mixes = [
        Mix(
            name=f"{label} #{number}" if k[label] != 1 else label,
            attacks={label: attack_share},
            clusters={label: {number: 1.0}}
            | ({BENIGN: {benign[index % len(benign)]: 1.0}} if benign else {}),
        )
        for index, (label, number) in enumerate(turns[:tasks])
        for _ in range(repeat)
    ]
    plan = compose(mixes, samples, clusters, train_rows, test_rows, train_attack_share)
    notes = [
        f"{label}: left out, as no cluster has {min_vectors} distinct vectors."
        for label, numbers in usable.items()
        if not numbers
    ]
    return plan.model_copy(update={"notes": plan.notes + notes})


def usable_clusters(clusters: Clusters, min_vectors: int) -> list[int]:
    """A label that is not clustered at all needs only two sides."""
    members, fewest = clusters.members.items(), min_vectors if len(clusters.merged_into) > 1 else 0
    return [n for n, sample in members if count_vectors(sample) >= fewest and two_sided(sample)]


def take_turns(usable: Mapping[str, list[int]]) -> list[tuple[str, int]]:
    queues = [[(label, number) for number in numbers] for label, numbers in usable.items()]
    return [turn for lap in zip_longest(*queues) for turn in lap if turn]
