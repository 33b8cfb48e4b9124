"""The quick import, each test in an interpreter that has not yet loaded Avalanche."""

import subprocess
import sys

TRAINING = """
import sys
import numpy as np, torch, cybercl, cybercl_avalanche

strategies = [spec.load() for spec in cybercl_avalanche.cybercl_strategies()]
loaded = set(sys.modules)
task = cybercl.Task(0, np.ones((9, 3), np.float32), np.arange(9) % 2)
for strategy in strategies:
    learner = strategy(cybercl.Setup(3, 2, 0), epochs=1)
    learner.learn(task), learner.learn(task), learner.predict(task.x, None)
assert set(sys.modules) == loaded, set(sys.modules) - loaded
assert not loaded & {"wandb", "matplotlib", "torchmetrics", "torch._dynamo"}
assert not torch.cuda.is_initialized()
"""

IDENTITY = """
import importlib, sys
import torch
from cybercl_avalanche.startup import _Later

deferred = {
    (module, name): value
    for module in list(sys.modules)
    for name, value in getattr(sys.modules[module], "__dict__", {}).items()
    if type(value) is _Later
}
assert ("avalanche.evaluation.metric_utils", "plt") in deferred
training = [name for module, name in deferred if module.startswith("avalanche.training")]
assert training == ["qpsolvers"]

from avalanche.evaluation import metric_results, metric_utils, metrics
figure = metric_utils.default_cm_image_creator(torch.eye(2))
assert isinstance(figure, metric_results.Figure) and not isinstance(3, metric_results.Figure)
metrics.TopkAccuracy(2).update(torch.eye(3), torch.arange(3), 0)

ours = {key: value._load() for key, value in deferred.items()}
for module in {module for module, _ in deferred}:
    importlib.reload(sys.modules[module])  # Now its import statements run as they do in stock.
for (module, name), value in ours.items():
    assert vars(sys.modules[module])[name] is value, (module, name)
"""


def run(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def test_import_is_silent_and_loads_what_training_needs_and_no_more():
    done = run(TRAINING)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_every_deferred_name_is_the_object_that_stock_gets():
    done = run(IDENTITY)
    assert done.returncode == 0, done.stderr
