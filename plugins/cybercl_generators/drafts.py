"""First recipes for a dataset: short, commented, and ready to run."""

import json
import math
import textwrap
from collections.abc import Mapping

from cybercl import BENIGN, Sample, Source, UserError
from cybercl_generators.clustering import cluster, count_vectors, read_labels, two_sided
from cybercl_generators.rotation import usable_clusters
from cybercl_generators.stream_draft import draft_stream

SHIFTS = ("x", "y", "xy", "attacks", "time")
VECTORS_PER_CLUSTER = 30
ATTACK_SHARE = 0.3
SIZES = """
[settings]
train_rows = 2000  # in each task; rows repeat where the data is short
test_rows = 1000
"""

Usable = dict[str, tuple[int, list[int]]]
"""Each attack's k, and the numbers of its clusters that are large enough for a task."""


def draft(source: Source, shift: str, tasks: int | None) -> str:
    if shift not in SHIFTS:
        raise UserError(f"Unknown kind of shift {shift!r}. Choose from: {', '.join(SHIFTS)}.")
    if shift == "time":
        return draft_stream(source, tasks)
    attacks = two_sided_labels(source)
    del attacks[BENIGN]
    remarks = [
        f"{_quoted(label)} is left out: it has too few distinct vectors for two sides."
        for label in source.labels[1:]
        if label not in attacks
    ]
    wanted = tasks or (max(8, len(attacks)) if shift == "xy" else 8)
    clusters = {label: (1, [1]) for label in attacks}
    if shift in ("x", "xy"):
        clusters = _clusters(source, attacks, wanted, each=shift == "x")
        if all(k == 1 for k, _ in clusters.values()):
            remarks.append(
                "There is one task per attack, because the attacks have too few distinct vectors "
                f"to cluster: none gives two clusters of {VECTORS_PER_CLUSTER} or more."
            )
            shift = "attacks"
    if shift == "x":
        body = _moving_clusters(clusters, wanted)
    elif shift == "y":
        body = _moving_shares(list(attacks), wanted)
    else:
        wanted = min(tasks or len(attacks), len(attacks)) if shift == "attacks" else wanted
        body = _rotation(clusters, wanted, remarks)
    comments = (textwrap.indent(textwrap.fill(remark, 78), "# ") + "\n" for remark in remarks)
    return "".join(comments) + body


def two_sided_labels(source: Source) -> dict[str, Sample]:
    """The benign rows, and those of each attack that has a training and a test side."""
    found = read_labels(source, source.labels)
    found = {label: sample for label, sample in found.items() if two_sided(sample)}
    if BENIGN not in found or len(found) < 2:
        raise UserError(
            f"{source.name} needs benign rows and an attack, each with two or more distinct "
            f"vectors. `cybercl data show {source.name}` counts them."
        )
    return found


def _clusters(source: Source, attacks: Mapping[str, Sample], tasks: int, each: bool) -> Usable:
    """Enough clusters for the tasks, in all or of ``each`` attack, as far as the data allows."""
    usable: Usable = {label: (1, [1]) for label in attacks}
    least = tasks if each else max(math.ceil(tasks / len(attacks)), 2)
    # Outliers take clusters of their own, which are too small to use, so k may have to be larger.
    for most in (least, least + 1, 2 * least, 4 * least):
        for label, sample in attacks.items():
            k = min(most, count_vectors(sample) // VECTORS_PER_CLUSTER, 1000)
            if k > usable[label][0] and len(usable[label][1]) < tasks:
                numbers = usable_clusters(cluster(source, sample, k), VECTORS_PER_CLUSTER)
                if len(numbers) > len(usable[label][1]):
                    usable[label] = k, numbers
        if sum(len(numbers) for _, numbers in usable.values()) >= tasks and any(
            k > 1 for k, _ in usable.values()
        ):
            break
    return usable


def _rotation(clusters: Usable, tasks: int, remarks: list[str]) -> str:
    possible = sum(len(numbers) for _, numbers in clusters.values())
    if possible < tasks:
        remarks.append(f"There are {possible} tasks, not {tasks}: the data has no more clusters.")
    if tasks < len(clusters):
        remarks.append(f"Only the first {tasks} attacks get a task. Raise 'tasks' for the rest.")
    return (
        'generator = "rotation"  # one cluster of one attack a task; attacks take turns\n'
        f"{SIZES}tasks = {min(tasks, possible)}\n"
        f"attack_share = {ATTACK_SHARE}  # the rest is benign\n"
        f"min_vectors = {VECTORS_PER_CLUSTER}  # skip clusters with fewer distinct vectors\n\n"
        f"{_cluster_counts(clusters)}# Benign = 4  # lets the benign traffic change too\n"
    )


def _moving_clusters(usable: Usable, tasks: int) -> str:
    share = round(ATTACK_SHARE / len(usable), 6)
    text = (
        'generator = "mixtures"  # the shares stay, and the attacks\' clusters change\n'
        f"{SIZES}\n{_cluster_counts(usable)}"
    )
    for task in range(tasks):
        clusters = {
            label: f"{{ {numbers[task % len(numbers)]} = 1 }}"
            for label, (k, numbers) in usable.items()
            if k > 1
        }
        text += task_table(dict.fromkeys(usable, share), first=task == 0)
        text += f"clusters = {inline(clusters)}{'  # number = weight' if task == 0 else ''}\n"
    return text


def _moving_shares(attacks: list[str], tasks: int) -> str:
    text = f'generator = "mixtures"  # each attack looks the same, and its share changes\n{SIZES}'
    for task in range(tasks):
        total = 0.1 + 0.4 * task / max(tasks - 1, 1)
        weights = [
            len(attacks) if index == task % len(attacks) else 1 for index in range(len(attacks))
        ]
        shares = [round(total * weight / sum(weights), 4) for weight in weights]
        text += task_table(dict(zip(attacks, shares, strict=True)), first=task == 0)
    return text


def task_table(shares: Mapping[str, float], first: bool) -> str:
    hint = "  # shares of the task's rows; the rest is benign" if first else ""
    return f"\n[[settings.tasks]]{hint}\nattacks = {inline(shares)}\n"


def _cluster_counts(usable: Usable) -> str:
    return cluster_counts({label: k for label, (k, _) in usable.items()})


def cluster_counts(ks: Mapping[str, int]) -> str:
    lines = "".join(f"{_quoted(label)} = {k}\n" for label, k in ks.items())
    return f'[settings.k]  # clusters of each label, or "auto"\n{lines}'


def inline(table: Mapping[str, object]) -> str:
    return "{ " + ", ".join(f"{_quoted(key)} = {value}" for key, value in table.items()) + " }"


def _quoted(label: str) -> str:
    """A JSON string is a TOML string, except that TOML also wants DEL escaped."""
    return json.dumps(label, ensure_ascii=False).replace("\x7f", "\\u007f")
