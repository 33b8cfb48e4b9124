"""A dataset's attack clusters as parts, and the scenarios that can be composed of them."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from cybercl import BENIGN, Plan, Sample, Source
from cybercl_generators.clustering import Clusters, cluster, count_vectors
from cybercl_generators.drafts import (
    ATTACK_SHARE,
    SIZES,
    VECTORS_PER_CLUSTER,
    cluster_counts,
    inline,
    task_table,
    two_sided_labels,
)
from cybercl_generators.mixtures import Mix, compose
from cybercl_generators.rotation import usable_clusters

Composition = tuple[tuple[int, ...], ...]
"""For each task, the places of its parts in the catalogue. They share its attacks equally."""

MOST_LABELS = 16
CLUSTERS_A_LABEL, CLUSTERS_IN_ALL = 3, 12
"""A label gets more clusters only where there would be too few in all."""
MOST_PARTS_A_TASK = 3
TRAIN_ROWS, TEST_ROWS = 2000, 1000


@dataclass(frozen=True, eq=False)
class Catalogue:
    samples: dict[str, Sample]
    clusters: dict[str, Clusters]
    parts: list[tuple[str, int]]
    """Each is a label and the number of one of its clusters."""

    @classmethod
    def of(cls, source: Source) -> "Catalogue":
        samples = two_sided_labels(source)
        sizes = Counter({label: count_vectors(each) for label, each in samples.items()})
        del sizes[BENIGN]
        most = max(CLUSTERS_A_LABEL, math.ceil(CLUSTERS_IN_ALL / len(sizes)))
        clusters, parts = {}, []
        for label, size in sizes.most_common(MOST_LABELS):
            k = min(most, max(size // VECTORS_PER_CLUSTER, 1))
            clusters[label] = cluster(source, samples[label], k)
            numbers = usable_clusters(clusters[label], VECTORS_PER_CLUSTER)
            parts += [(label, number) for number in numbers]
        return cls(samples, clusters, parts)

    @property
    def one_by_one(self) -> Composition:
        return tuple((part,) for part in range(len(self.parts)))

    def draw(self, tasks: int, random: np.random.Generator) -> Composition:
        """Tasks from a few labels or from many. No two are alike, if the parts allow that."""
        count = len(self.parts)
        enough = [w for w in range(1, MOST_PARTS_A_TASK + 1) if math.comb(count, w) >= tasks]
        width = random.choice(enough or range(1, min(MOST_PARTS_A_TASK, count) + 1))
        fewest = next((n for n in range(count) if math.comb(n, width) >= tasks), count)
        turns = dict(zip(self.clusters, random.random(len(self.clusters)), strict=True))
        by_label = sorted(range(count), key=lambda part: turns[self.parts[part][0]])
        pool = by_label[: round(fewest * (count / fewest) ** random.random())]
        drawn: list[tuple[int, ...]] = []
        while len(drawn) < tasks:
            task = tuple(sorted(random.permutation(pool)[:width].tolist()))
            if not enough or task not in drawn:
                drawn.append(task)
        return tuple(drawn)

    def plan(self, composition: Composition) -> Plan:
        mixes = [self._mix(task) for task in composition]
        return compose(mixes, self.samples, self.clusters, TRAIN_ROWS, TEST_ROWS, None)

    def recipe(self, composition: Composition) -> str:
        """The settings from which ``mixtures`` makes the same plan."""
        mixes = [self._mix(task) for task in composition]
        ks = {label: len(self.clusters[label].merged_into) for m in mixes for label in m.attacks}
        text = f'generator = "mixtures"\n{SIZES}\n{cluster_counts(ks)}'
        for index, mix in enumerate(mixes):
            weights = {
                label: "{ " + ", ".join(f"{number} = 1" for number in numbers) + " }"
                for label, numbers in mix.clusters.items()
            }
            text += f"{task_table(mix.attacks, first=index == 0)}clusters = {inline(weights)}\n"
        return text

    def _mix(self, task: tuple[int, ...]) -> Mix:
        clusters: dict[str, dict[int, float]] = {}
        for label, number in (self.parts[part] for part in task):
            clusters.setdefault(label, {})[number] = 1
        shares = {k: round(ATTACK_SHARE * len(v) / len(task), 6) for k, v in clusters.items()}
        return Mix(attacks=shares, clusters=clusters)
