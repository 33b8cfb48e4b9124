import os
import signal
import subprocess
from functools import partial

import pytest

from made import CYBERCL, install

HOOKS = """
@cybercl.hookimpl
def cybercl_strategies():
    for name in ("Steady", "Raises", "Hangs", "Segfaults", "Killed", "Unnormalised", "Slow"):
        yield cybercl.StrategySpec(name.lower(), f"toys.code:{name}")
    yield cybercl.StrategySpec("absent", "toys.absent:Absent")
"""
CODE = """
import ctypes, os, signal, time
from pathlib import Path
from typing import Annotated
import numpy as np
import cybercl

class Steady:
    def __init__(self, setup, *, noise: Annotated[float, cybercl.Tune(0.01, 100, log=True)] = 1.0):
        self.noise = noise
        print("chatter")
        with open(os.environ["TOYS_LOG"], "a") as log:
            print(os.getpid(), file=log)
    def learn(self, task):
        self.w = task.x[task.y > 0].mean(0) - task.x[task.y == 0].mean(0)
        self.w = self.w + self.noise * np.random.normal(size=len(self.w))
    def predict(self, x, task):
        p = 0.5 + 0.5 * np.tanh(x @ self.w / 50)
        return np.c_[1 - p, p]

class Slow(Steady):
    def learn(self, task):
        time.sleep(0.03)
        super().learn(task)

class Raises(Steady):
    def learn(self, task):
        raise ValueError("no luck")

class Hangs(Steady):
    def learn(self, task):
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        time.sleep(600)

class Segfaults(Steady):
    def learn(self, task):
        ctypes.string_at(0)

class Killed(Steady):
    def learn(self, task):
        os.kill(os.getpid(), signal.SIGKILL)

class Unnormalised(Steady):
    def predict(self, x, task):
        return np.ones((len(x), 2))
"""


class Toys:
    """A plugin of small strategies, and the real program with that plugin installed."""

    def __init__(self, folder):
        self.folder, self.log = folder / "site", folder / "started.log"
        self.package = install(self.folder, "toys", HOOKS, CODE)
        self.log.touch()
        self.env = os.environ | {"PYTHONPATH": str(self.folder), "TOYS_LOG": str(self.log)}

    def start(self, *words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        # A test run in the background ignores Ctrl-C, and its children would inherit that.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        command = [CYBERCL, *map(str, words)]
        return subprocess.Popen(command, env=self.env, text=True, preexec_fn=heed, **pipes)

    def __call__(self, *words, status=0):
        process = self.start(*words)
        out, err = process.communicate(timeout=200)
        assert process.returncode == status and "Traceback" not in err, out + err
        return subprocess.CompletedProcess(words, status, out, err)

    def started(self):
        """The process ids of the runs that have begun."""
        return [int(line) for line in self.log.read_text().split()]


@pytest.fixture
def toys(tmp_path):
    return Toys(tmp_path)
