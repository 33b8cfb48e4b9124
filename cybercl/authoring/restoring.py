"""Takes a strategy to its last task in another process, so that only its pickle comes back."""

import os
import pickle
import random
import subprocess
import sys
import tempfile

import cloudpickle
import numpy as np

from cybercl.authoring.subject import Subject, state
from cybercl.contracts import Floats, Strategy, Task
from cybercl.errors import RunError
from cybercl.running import isolation


def saved_and_continued(subject: Subject) -> tuple[bytes, Floats]:
    """Its pickle before the last task, and what ``continued`` gives for the strategy itself."""
    if subject.whole:  # Its own threads could rule out a fork, and a new interpreter is slow.
        return _in_a_new_interpreter(subject)
    if isolation.can_fork():
        return isolation.in_a_fork(subject, _original)
    return _original(subject)


def continued(subject: Subject, learner: Strategy) -> Floats:
    """Its answers before and after the last task."""
    # The global generators are no strategy's state, so both sides get the same.
    random.seed(1)
    np.random.seed(1)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(1)
    before = subject.ask(learner, subject.unseen())
    subject.teach(learner, _task(subject, subject.length(subject.whole) - 1))
    return np.stack([before, subject.ask(learner, subject.unseen())])


def _original(subject: Subject) -> tuple[bytes, Floats]:
    earlier = range(max(subject.length(subject.whole) - 1, 1))
    learner = subject.taught(_task(subject, index) for index in earlier)
    return state(learner), continued(subject, learner)


def _task(subject: Subject, index: int) -> Task:
    return subject.task(index, subject.whole, draw=9)  # What other checks left is then of no use.


def _in_a_new_interpreter(subject: Subject) -> tuple[bytes, Floats]:
    """Its temporary files go with it. The question and the answer pass through pipes."""
    program = f"import sys; sys.path[:] = {sys.path!a}; from {__name__} import _serve; _serve()"
    with tempfile.TemporaryDirectory(prefix="cybercl-") as scratch:
        done = subprocess.run(
            [sys.executable, "-c", program],
            input=cloudpickle.dumps(subject),
            env=os.environ | {"TMPDIR": scratch},
            capture_output=True,
            check=False,
        )
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RunError(f"In a process of its own, it ended with: {last}")
    answer: tuple[bytes, Floats] = pickle.loads(done.stdout)
    return answer


def _serve() -> None:
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # What the strategy prints must not land in the answer.
        pickle.dump(_original(pickle.load(sys.stdin.buffer)), answer)
