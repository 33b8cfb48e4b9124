"""A kernel machine whose kept rows are both its model and its memory."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import softmax

from cybercl import Features, Integers, Probabilities, Setup, Task, Tune, UserError
from cybercl_kernel import machine
from cybercl_kernel.cover import greedy_cover
from cybercl_kernel.kernel import Matrix, similarity, similarity_blocks
from cybercl_kernel.levels import Levels, group_copies, is_binary, pack, to_levels, unpack

SHARPNESS = 4.0
"""Turns scores, near −1 or 1, into logits."""

SLICE = 5000
"""Distinct rows learnt at once. With ``memory``, it bounds the kernel matrix of any task."""

FIXED_BYTES = 2000
"""Bytes allowed for the part of the pickled strategy that does not grow with rows or classes."""

CANDIDATES = 600
"""The most doubtful rows among which labels are chosen, unless the budget calls for more."""

LABEL_DOUBT = 0.1
"""A row with n votes covers n / (n + this) of itself, so a common one can be asked about again."""


class KernelMemory:
    """Rows beyond the margin do not shape the machine, so dropping them forgets little."""

    def __init__(
        self,
        setup: Setup,
        *,
        memory: Annotated[int, Field(ge=1)] = 10_000,
        decay: Annotated[float, Field(gt=0, le=50), Tune(2, 4, log=True)] = 3.03,
        bit_decay: Annotated[float, Field(gt=0, le=50), Tune(0.5, 1.2, log=True)] = 0.504,
        ridge: Annotated[float, Field(gt=0), Tune(0.005, 0.03, log=True)] = 0.00999,
        lean: Annotated[float, Field(ge=-1, le=1), Tune(0.05, 0.15)] = 0.0544,
        doubt: Annotated[float, Field(ge=0.05), Tune(0.35, 0.6)] = 0.589,
    ) -> None:
        self.setup, self.memory = setup, memory
        self.ridge, self.lean, self.doubt = ridge, lean, doubt
        self.decay, self.bit_decay, self.only_bits = decay, bit_decay, True
        self.rng = np.random.default_rng(setup.seed)
        self.seen = np.zeros(setup.n_classes, dtype=bool)
        # Two classes need one output. More need one each, against the rest.
        self.targets = np.arange(1 if setup.n_classes == 2 else 0, setup.n_classes, dtype=np.uint16)
        self.packed = pack(np.zeros((0, setup.n_features), np.int8))
        self.labels = np.zeros(0, np.uint16)
        self.votes = np.zeros(0, np.uint32)
        self.coefficients: Matrix = np.zeros((0, len(self.targets)), np.float32)

    @property
    def rows(self) -> Levels:
        return unpack(self.packed, self.setup.n_features)

    @property
    def rate(self) -> float:
        """Neighbours lie much further apart in 0/1 features, so those have their own decay."""
        return self.bit_decay if self.only_bits else self.decay

    def learn(self, task: Task) -> None:
        self.seen[task.y] = True
        rows = to_levels(task.x)
        self.only_bits &= is_binary(rows)
        last, labels, votes = _vote(rows, task.y, np.ones_like(task.y))
        for start in range(0, len(last), SLICE):
            some = slice(start, start + SLICE)
            self._add(rows[last[some]], labels[some], votes[some])

    def _add(self, rows: Levels, labels: Integers, votes: Integers) -> None:
        # New rows go first, to be tried first. One that is already kept keeps its coefficients.
        start = np.zeros((len(rows), len(self.targets)), np.float32)
        start = np.concatenate([start, self.coefficients])
        rows = np.concatenate([rows, self.rows])
        labels = np.concatenate([labels, self.labels])
        last, labels, votes = _vote(rows, labels, np.concatenate([votes, self.votes]))
        rows = rows[last]
        coefficients, margins = self._fit(rows, labels, votes, start[last])

        room = self._room(pack(rows).shape[1])
        support = coefficients.any(axis=1)
        kept = np.lexsort([margins, ~support])[:room]
        if np.count_nonzero(support) > room:
            # The rows deepest inside the margin are the noisiest, so these are drawn at random.
            kept = self.rng.permutation(np.flatnonzero(support))[:room]
            coefficients[kept], _ = self._fit(
                rows[kept], labels[kept], votes[kept], np.zeros_like(coefficients[kept])
            )
        self.packed, self.coefficients = pack(rows[kept]), coefficients[kept]
        self.labels, self.votes = labels[kept].astype(np.uint16), votes[kept].astype(np.uint32)

    def _fit(
        self, rows: Levels, labels: Integers, votes: Integers, start: Matrix
    ) -> tuple[Matrix, Matrix]:
        signs = np.where(labels[:, None] == self.targets, 1, -1).astype(np.float32)
        # Copies of a row are seldom independent, so n votes count as √n. A tie counts for little.
        ridges = (self.ridge / np.sqrt(votes + 0.001)).astype(np.float32)
        return machine.fit(rows, signs, ridges, start, self.rate)

    def _room(self, width: int) -> int:
        """How many rows of ``width`` bytes may be kept."""
        limit = self.setup.max_state
        if limit is None:
            return self.memory
        fixed = FIXED_BYTES + self.seen.nbytes + self.targets.nbytes
        row = width + self.labels.itemsize + self.votes.itemsize + 4 * len(self.targets)
        if limit < fixed + row:
            raise UserError(f"kernel-memory needs a max_state of {fixed + row:,} bytes or more.")
        return min(self.memory, (limit - fixed) // row)

    def _scores(self, rows: Levels) -> Matrix:
        scores = machine.outputs(rows, self.rows, self.coefficients, self.rate)
        if self.setup.n_classes == 2:
            scores = np.column_stack([-scores, scores])
        scores[:, 0] -= 2 * self.lean
        return scores

    def predict(self, x: Features, task: int | None) -> Probabilities:
        logits = SHARPNESS * self._scores(to_levels(x)).astype(np.float64)
        if self.seen.any():
            logits[:, ~self.seen] = -np.inf
        probabilities: Probabilities = softmax(logits, axis=1)
        return probabilities

    def choose(self, x: Features, budget: int) -> Integers:
        rows = to_levels(x)
        first, which = group_copies(rows)
        rows = rows[first]
        second, best = np.sort(self._scores(rows), axis=1)[:, -2:].T
        weights = np.bincount(which).astype(np.float32) * np.exp((second - best) / (2 * self.doubt))
        doubtful = np.argsort(-weights, kind="stable")[: max(CANDIDATES, 3 * budget)]
        rows = rows[doubtful]
        trust = (self.votes / (self.votes + LABEL_DOUBT)).astype(np.float32)
        covered = np.empty(len(rows), np.float32)
        for some, block in similarity_blocks(rows, self.rows, self.rate):
            covered[some] = (block * trust).max(axis=1, initial=0)
        picks = greedy_cover(similarity(rows, rows, self.rate), weights[doubtful], covered, budget)
        return first[doubtful[picks]]


def _vote(rows: Levels, labels: Integers, votes: Integers) -> tuple[Integers, Integers, Integers]:
    """Each distinct row's last position, commonest label, and that label's lead over the next."""
    _, which = group_copies(rows)
    last = np.zeros(which.max(initial=-1) + 1, np.int64)
    np.maximum.at(last, which, np.arange(len(rows)))
    tally = np.zeros((len(last), labels.max(initial=1) + 1), np.int64)
    np.add.at(tally, (which, labels), votes)
    tally = tally[np.argsort(last)]
    second, best = np.sort(tally, axis=1)[:, -2:].T
    return np.sort(last), tally.argmax(axis=1), best - second
