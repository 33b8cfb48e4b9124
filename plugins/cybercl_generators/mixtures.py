"""Tasks as explicit mixtures of labels and clusters (Lian et al., section 2.1)."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

import cybercl
from cybercl import BENIGN, Plan, Pool, Sample, Source, TaskPlan, UserError
from cybercl_generators.apportioning import apportion
from cybercl_generators.clustering import Clusters, K, cluster, read_labels, two_sided

Share = Annotated[float, Field(ge=0, le=1)]


class Mix(cybercl.Model):
    """One task. Benign rows fill what the attacks' shares leave."""

    name: str = ""
    attacks: dict[str, Share]
    clusters: dict[str, Annotated[dict[PositiveInt, PositiveFloat], Field(min_length=1)]] = {}
    """Weights of a label's clusters. A label that is not listed is drawn from as a whole."""

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if BENIGN in self.attacks:
            raise ValueError(f"{BENIGN} is no attack: benign rows fill what the attacks leave")
        if (total := math.fsum(self.attacks.values())) > 1 + 1e-9:
            raise ValueError(f"the attacks' shares add up to {total:g}, and can reach 1 at most")
        if idle := self.clusters.keys() - {BENIGN, *self.attacks}:
            raise ValueError(f"'clusters' names {min(idle)!r}, which 'attacks' does not")
        return self

    def shares(self, attack_share: float | None = None) -> dict[str, Fraction]:
        shares = {label: Fraction(str(share)) for label, share in self.attacks.items()}
        if attack_share is not None and (total := sum(shares.values())):
            shares = {k: share * Fraction(str(attack_share)) / total for k, share in shares.items()}
        return shares | {BENIGN: max(1 - sum(shares.values(), Fraction()), Fraction())}


def mixtures(
    source: Source,
    *,
    tasks: Annotated[list[Mix], Field(min_length=1)],
    k: dict[str, K] | None = None,
    train_rows: PositiveInt = 2000,
    test_rows: PositiveInt = 1000,
    train_attack_share: Share | None = None,
) -> Plan:
    k = k or {}
    samples = read_labels(source, [BENIGN, *k, *(label for mix in tasks for label in mix.attacks)])
    clustered = dict.fromkeys(label for mix in tasks for label in mix.clusters)
    clusters = {label: cluster(source, samples[label], k.get(label, "auto")) for label in clustered}
    return compose(tasks, samples, clusters, train_rows, test_rows, train_attack_share)


def compose(
    mixes: Sequence[Mix],
    samples: Mapping[str, Sample],
    clusters: Mapping[str, Clusters],
    train_rows: int,
    test_rows: int,
    train_attack_share: float | None,
) -> Plan:
    pools: dict[str, Pool] = {}

    def pool(label: str, number: int | None) -> str:
        name, sample = label, samples[label]
        if number is not None:
            found = clusters[label]
            if number not in found.merged_into:
                raise UserError(
                    f"'clusters' asks for cluster {number} of {label!r}, which has clusters 1 to "
                    f"{len(found.merged_into)}. Choose one of those, or raise its k."
                )
            name = f"{label} #{found.merged_into[number]}"
            sample = found.members[found.merged_into[number]]
        if name not in pools:
            if not two_sided(sample):
                raise UserError(
                    f"{label!r} has too few distinct vectors for both a training and a test side. "
                    "Leave it out of the recipe, or add data."
                )
            pools[name] = Pool(train=sample.rows[~sample.test], test=sample.rows[sample.test])
        return name

    def takes(mix: Mix, rows: int, attack_share: float | None = None) -> cybercl.Takes:
        counts: Counter[str] = Counter()
        for label, count in apportion(rows, mix.shares(attack_share)).items():
            weights = {n: Fraction(str(w)) for n, w in mix.clusters.get(label, {}).items()}
            for number, part in apportion(count, weights).items() if weights else [(None, count)]:
                counts[pool(label, number)] += part
        return dict(counts)

    tasks = [
        TaskPlan(
            name=mix.name or " + ".join(mix.attacks) or BENIGN,
            train=takes(mix, train_rows, train_attack_share),
            test=takes(mix, test_rows),
        )
        for mix in mixes
    ]
    notes = [
        f"{label}: k = {len(found.members)} of {len(found.merged_into)}, after merging clusters "
        "that lack a training or a test side."
        for label, found in clusters.items()
        if len(found.members) < len(found.merged_into)
    ]
    return Plan(tasks=tasks, pools=pools, notes=notes)
