"""K-means within one label (Lian et al., section 2.1)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from pydantic import Field, TypeAdapter
from threadpoolctl import threadpool_limits

import cybercl
from cybercl import BENIGN, Floats, Integers, Sample, Source

K = Annotated[int, Field(ge=1, le=1000)] | Literal["auto"]

ATTACK_ROWS, BENIGN_ROWS = 100_000, 600_000
"""A larger label is sampled down to this. Fixed, so that recipes can share their pools."""
FITTED_ROWS, SCORED_ROWS = 20_000, 3_000
LARGEST_AUTO_K = 10


@dataclass(frozen=True, eq=False)
class Clusters:
    """One label's clusters. They are numbered from 1, largest first, before any is merged."""

    members: dict[int, Sample]
    merged_into: dict[int, int]
    """For every number up to k, the cluster that now holds its rows."""

    def sizes(self) -> dict[int, tuple[int, int]]:
        return {
            number: (len(each.rows), count_vectors(each)) for number, each in self.members.items()
        }


def count_vectors(sample: Sample) -> int:
    return pl.Series(sample.vector).n_unique()


def two_sided(sample: Sample) -> bool:
    return bool(sample.test.any() and not sample.test.all())


def read_labels(source: Source, labels: Iterable[str]) -> dict[str, Sample]:
    rows = {
        label: source.rows_of(label, BENIGN_ROWS if label == BENIGN else ATTACK_ROWS)
        for label in labels
    }
    sample = source.read(np.concatenate([*rows.values()]))
    codes = source.label[sample.rows]
    return {label: sample[codes == source.labels.index(label)] for label in rows}


def cluster(source: Source, sample: Sample, k: K) -> Clusters:
    if k == "auto":
        k = _vote(_best(*_scores(source, sample)))
    if k == 1 or count_vectors(sample) < 2:
        return Clusters({1: sample}, dict.fromkeys(range(1, k + 1), 1))
    # Equal vectors get one answer, even where rounding would set them a hair apart.
    _, first, inverse = np.unique(sample.vector, return_index=True, return_inverse=True)
    model = _fit(source, sample, k)
    with threadpool_limits(1):
        blocks = np.array_split(first, len(first) // FITTED_ROWS + 1)
        found = np.concatenate([model.predict(source.scaled(sample.x[each])) for each in blocks])
    # Numbered by size, then by least hash, so that K-means' own numbering does not matter.
    used, least = np.unique(found, return_index=True)
    ranking = used[np.lexsort((least, -np.bincount(found[inverse])[used]))]
    centres = dict(enumerate(model.cluster_centers_[ranking], 1))
    masks = {number: found[inverse] == each for number, each in enumerate(ranking, 1)}
    # With fewer distinct vectors than k, the spare numbers stand for the clusters in turn.
    merged_into = {number: (number - 1) % len(masks) + 1 for number in range(1, k + 1)}
    for number in sorted(masks, reverse=True):
        test = sample.test[masks[number]]
        if len(masks) > 1 and (test.all() or not test.any()):
            rows = masks.pop(number)
            gaps = {other: np.linalg.norm(centres[other] - centres[number]) for other in masks}
            nearest = min(gaps, key=lambda other: round(float(gaps[other]), 9))
            masks[nearest] |= rows
            merged_into = {a: nearest if b == number else b for a, b in merged_into.items()}
    return Clusters({number: sample[mask] for number, mask in masks.items()}, merged_into)


def curves(
    source: Source, settings: Mapping[str, Any], labels: Iterable[str] = ()
) -> list[cybercl.ClusterCurves]:
    given = TypeAdapter(dict[str, K]).validate_python(settings.get("k", {})) or dict.fromkeys(
        source.labels[1:], "auto"
    )
    given = {label: given.get(label, "auto") for label in labels} or given
    found = []
    for label, sample in read_labels(source, given).items():
        ks, scores = _scores(source, sample)
        best = _best(ks, scores)
        used = _vote(best) if (k := given[label]) == "auto" else k
        sizes = cluster(source, sample, used).sizes()
        found.append(cybercl.ClusterCurves(label, ks, scores, best, _vote(best), used, sizes))
    return found


def _thinned(sample: Sample, limit: int) -> Integers:
    return cybercl.at_most(np.arange(len(sample.rows)), limit)


def _fit(source: Source, sample: Sample, k: int) -> Any:
    """Fitted on distinct vectors in hash order, on one thread, so that machines agree."""
    from sklearn.cluster import KMeans  # It takes a second, and a stream's draft does without it.

    sample = sample[_thinned(sample, FITTED_ROWS)]
    _, first, weights = np.unique(sample.vector, return_index=True, return_counts=True)
    x: Floats = source.scaled(sample.x[first])
    with threadpool_limits(1):
        return KMeans(min(k, len(x)), n_init=10, random_state=0).fit(x, sample_weight=weights)


def _scores(source: Source, sample: Sample) -> tuple[list[int], dict[str, list[float]]]:
    from sklearn import metrics

    ks = list(range(2, min(LARGEST_AUTO_K, count_vectors(sample) - 1) + 1))
    scores: dict[str, list[float]] = {
        "silhouette": [],
        "calinski_harabasz": [],
        "davies_bouldin": [],
    }
    if not ks:
        return ks, scores
    x = source.scaled(sample.x[_thinned(sample, SCORED_ROWS)])
    distances = metrics.pairwise_distances(x)
    for k in ks.copy():
        found = _fit(source, sample, k).predict(x)
        if len(set(found)) < 2:
            ks.remove(k)
            continue
        silhouette = metrics.silhouette_score(distances, found, metric="precomputed")
        scores["silhouette"].append(float(silhouette))
        scores["calinski_harabasz"].append(float(metrics.calinski_harabasz_score(x, found)))
        scores["davies_bouldin"].append(float(metrics.davies_bouldin_score(x, found)))
    return ks, scores


def _best(ks: list[int], scores: dict[str, list[float]]) -> dict[str, int]:
    pick = {"silhouette": np.argmax, "calinski_harabasz": np.argmax, "davies_bouldin": np.argmin}
    return {name: ks[int(pick[name](np.round(scores[name], 9)))] if ks else 1 for name in scores}


def _vote(best: dict[str, int]) -> int:
    """The majority's k. The silhouette decides when all three differ."""
    agreed = best["calinski_harabasz"] == best["davies_bouldin"]
    return best["davies_bouldin" if agreed else "silhouette"]
