import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import cybercl
from cybercl import registry
from made import CYBERCL, install

TINY = """
data = ["cic-demo"]
generator = "mixtures"
[settings]
train_rows = 200
test_rows = 100
tasks = [
    { attacks = { Infilteration = 0.3 } },
    { attacks = { Bot = 0.3 } },
    { attacks = { "DoS attacks-Hulk" = 0.3 } },
]
"""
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
        time.sleep(0.05)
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
    """A plugin of small strategies, and the command line with that plugin installed."""

    def __init__(self, folder, cli=None):
        self.folder, self.log, self.cli = folder / "site", folder / "started.log", cli
        self.package = install(self.folder, "toys", HOOKS, CODE)
        self.log.touch()
        self.env = os.environ | {"PYTHONPATH": str(self.folder), "TOYS_LOG": str(self.log)}

    def __call__(self, *words, status=0):
        """Runs a command in this process, which finds the plugins afresh."""
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(self.folder)
            patch.setenv("TOYS_LOG", str(self.log))
            registry.offers.cache_clear()
            try:
                done = self.cli(*words, status=status)
            finally:
                registry.offers.cache_clear()
                installed = {path.stem for path in self.folder.iterdir()}
                for name in [name for name in sys.modules if name.split(".")[0] in installed]:
                    del sys.modules[name]
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        # A test run in the background ignores Ctrl-C, and its children would inherit that.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        command = [CYBERCL, *map(str, words)]
        return subprocess.Popen(command, env=self.env, text=True, preexec_fn=heed, **pipes)

    def program(self, *words, status=0):
        """Runs the real program, which costs the start of an interpreter."""
        process = self.start(*words)
        out, err = process.communicate(timeout=200)
        assert process.returncode == status and "Traceback" not in err, out + err
        return subprocess.CompletedProcess(words, status, out, err)

    def started(self):
        """The process ids of the runs that have begun."""
        return [int(line) for line in self.log.read_text().split()]


@pytest.fixture
def tiny(once, home):
    """Puts the scenario ``tiny`` in the store, as one run has left it: three small tasks."""

    def make():
        Path("home/scenarios").mkdir(parents=True)
        Path("home/scenarios/tiny.toml").write_text(TINY)
        cybercl.run("stump", "tiny", seeds=1)

    shutil.copytree(once("tiny", make) / "home", home)


@pytest.fixture
def toys(tmp_path, tiny, cli):
    return Toys(tmp_path, cli)
