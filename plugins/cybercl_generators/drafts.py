"""First recipes for a dataset: short, commented, and ready to run."""

import json
import math
import textwrap
from collections.abc import Mapping

from cybercl import Sample, Source, UserError
from cybercl_generators.clustering import cluster, distinct, read_labels, two_sided
from cybercl_generators.rotation import usable_clusters

SHIFTS = ("x", "y", "xy", "attacks")
VECTORS_PER_CLUSTER = 30
ATTACK_SHARE = 0.3
SIZES = """
[settings]
train_rows = 2000  # in each task; rows repeat where the data is short
test_rows = 1000
"""


def draft(source: Source, shift: str, tasks: int | None) -> str:
    if shift not in SHIFTS:
        raise UserError(f"Unknown kind of shift {shift!r}. Choose from: {', '.join(SHIFTS)}.")
    found = read_labels(source, source.labels)
    attacks = {label: found[label] for label in source.labels[1:] if two_sided(found[label])}
    if not attacks or not two_sided(found[source.labels[0]]):
        raise UserError(
            f"{source.name} needs benign rows and an attack, each with two or more distinct "
            f"vectors. `cybercl data show {source.name}` counts them."
        )
    remarks = [
        f"{_quoted(label)} is left out: it has too few distinct vectors for two sides."
        for label in source.labels[1:]
        if label not in attacks
    ]
    room = {label: distinct(sample) // VECTORS_PER_CLUSTER for label, sample in attacks.items()}
    if shift in ("x", "xy") and max(room.values()) < 2:
        remarks.append(
            "There is one task per attack, because the attacks have too few distinct vectors to "
            f"cluster: {max(map(distinct, attacks.values()))} at most, where two clusters need "
            f"{2 * VECTORS_PER_CLUSTER}."
        )
        shift = "attacks"
    if shift == "x":
        body = _moving_clusters(room, tasks or 8)
    elif shift == "y":
        body = _moving_shares(list(attacks), tasks or 8)
    elif shift == "xy":
        body = _rotation(source, attacks, room, tasks or max(8, len(attacks)), remarks)
    else:
        wanted = min(tasks or len(attacks), len(attacks))
        body = _rotation(source, attacks, dict.fromkeys(attacks, 1), wanted, remarks)
    comments = (textwrap.indent(textwrap.fill(remark, 78), "# ") + "\n" for remark in remarks)
    return "".join(comments) + body


def _rotation(
    source: Source,
    attacks: Mapping[str, Sample],
    room: Mapping[str, int],
    tasks: int,
    remarks: list[str],
) -> str:
    for most in range(math.ceil(tasks / len(attacks)), tasks + 1):
        k = {label: max(min(most, room[label]), 1) for label in attacks}
        if sum(k.values()) >= tasks or most >= max(room.values()):
            made = (cluster(source, attacks[label], k[label]) for label in attacks)
            possible = sum(len(usable_clusters(clusters, 2)) for clusters in made)
            if possible >= tasks or most >= max(room.values()):
                break
    if possible < tasks:
        remarks.append(f"There are {possible} tasks, not {tasks}: the data has no more clusters.")
    if tasks < len(attacks):
        remarks.append(f"Only the first {tasks} attacks get a task. Raise 'tasks' for the rest.")
    return (
        'generator = "rotation"  # one cluster of one attack a task; attacks take turns\n'
        f"{SIZES}tasks = {min(tasks, possible)}\n"
        f"attack_share = {ATTACK_SHARE}  # the rest is benign\n"
        "min_vectors = 2  # skip clusters with fewer distinct vectors\n\n"
        f"{_cluster_counts(k)}# Benign = 4  # lets the benign traffic change too\n"
    )


def _moving_clusters(room: Mapping[str, int], tasks: int) -> str:
    k = {label: max(min(tasks, most), 1) for label, most in room.items()}
    share = round(ATTACK_SHARE / len(k), 6)
    text = (
        'generator = "mixtures"  # the shares stay, and the attacks\' clusters change\n'
        f"{SIZES}\n{_cluster_counts(k)}"
    )
    for task in range(tasks):
        clusters = {label: f"{{ {task % k[label] + 1} = 1 }}" for label in k if k[label] > 1}
        text += _task(dict.fromkeys(k, share), first=task == 0)
        text += f"clusters = {_inline(clusters)}{'  # number = weight' if task == 0 else ''}\n"
    return text


def _moving_shares(attacks: list[str], tasks: int) -> str:
    text = f'generator = "mixtures"  # each attack looks the same, and its share changes\n{SIZES}'
    for task in range(tasks):
        total = 0.1 + 0.4 * task / max(tasks - 1, 1)
        weights = [
            len(attacks) if index == task % len(attacks) else 1 for index in range(len(attacks))
        ]
        shares = [round(total * weight / sum(weights), 4) for weight in weights]
        text += _task(dict(zip(attacks, shares, strict=True)), first=task == 0)
    return text


def _task(shares: Mapping[str, float], first: bool) -> str:
    hint = "  # shares of the task's rows; the rest is benign" if first else ""
    return f"\n[[settings.tasks]]{hint}\nattacks = {_inline(shares)}\n"


def _cluster_counts(k: Mapping[str, int]) -> str:
    lines = "".join(f"{_quoted(label)} = {count}\n" for label, count in k.items())
    return f'[settings.k]  # clusters of each label, or "auto"\n{lines}'


def _inline(table: Mapping[str, object]) -> str:
    return "{ " + ", ".join(f"{_quoted(key)} = {value}" for key, value in table.items()) + " }"


def _quoted(label: str) -> str:
    """A JSON string is a TOML string, except that TOML also wants DEL escaped."""
    return json.dumps(label, ensure_ascii=False).replace("\x7f", "\\u007f")
