"""A benchmark suite for continual learning in cyberattack detection.

Public names load on first use, so that declaring a plugin imports nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cybercl.errors import RunError as RunError
from cybercl.errors import UserError as UserError
from cybercl.registry import hookimpl as hookimpl
from cybercl.specs import GeneratorSpec as GeneratorSpec
from cybercl.specs import MetricSpec as MetricSpec
from cybercl.specs import ReaderSpec as ReaderSpec
from cybercl.specs import ShiftMetricSpec as ShiftMetricSpec
from cybercl.specs import StrategySpec as StrategySpec
from cybercl.specs import Tune as Tune
from cybercl.version import VERSION

__version__ = VERSION

_LAZY = {
    "authoring.checks": "CHECKS check_strategy",
    "data.fetching": "fetch_data",
    "data.importing": "import_data",
    "data.numbers": "numeric_share",
    "data.batch": "Batch",
    "data.delimited": "Delimited",
    "data.files": "File",
    "data.reader": "Reader squash",
    "data.store": "Column Dataset",
    "data.times": "is_time",
    "contracts": "BENIGN Counts Features Flags Floats Integers Outcome Probabilities "
    "Setup Strategy Task Truth",
    "scenarios.frozen": "Scenario",
    "scenarios.hashing": "at_most shuffled",
    "scenarios.loading": "freeze_scenario load_scenario",
    "scenarios.plan": "ClusterCurves Plan Pool Takes TaskPlan",
    "scenarios.source": "Sample Source",
    "shift.arrays": "shift_between",
    "shift.measuring": "ShiftModel ShiftSample",
    "storage": "Model",
    "api.leaderboard": "leaderboard",
    "api.run": "run",
    "api.shift": "shift_maps",
    "api.tune": "tune",
    "scenarios.drafting": "new_recipe",
}

if TYPE_CHECKING:
    from cybercl.api.leaderboard import leaderboard as leaderboard
    from cybercl.api.run import run as run
    from cybercl.api.shift import shift_maps as shift_maps
    from cybercl.api.tune import tune as tune
    from cybercl.authoring.checks import CHECKS as CHECKS
    from cybercl.authoring.checks import check_strategy as check_strategy
    from cybercl.contracts import BENIGN as BENIGN
    from cybercl.contracts import Counts as Counts
    from cybercl.contracts import Features as Features
    from cybercl.contracts import Flags as Flags
    from cybercl.contracts import Floats as Floats
    from cybercl.contracts import Integers as Integers
    from cybercl.contracts import Outcome as Outcome
    from cybercl.contracts import Probabilities as Probabilities
    from cybercl.contracts import Setup as Setup
    from cybercl.contracts import Strategy as Strategy
    from cybercl.contracts import Task as Task
    from cybercl.contracts import Truth as Truth
    from cybercl.data.batch import Batch as Batch
    from cybercl.data.delimited import Delimited as Delimited
    from cybercl.data.fetching import fetch_data as fetch_data
    from cybercl.data.files import File as File
    from cybercl.data.importing import import_data as import_data
    from cybercl.data.numbers import numeric_share as numeric_share
    from cybercl.data.reader import Reader as Reader
    from cybercl.data.reader import squash as squash
    from cybercl.data.store import Column as Column
    from cybercl.data.store import Dataset as Dataset
    from cybercl.data.times import is_time as is_time
    from cybercl.scenarios.drafting import new_recipe as new_recipe
    from cybercl.scenarios.frozen import Scenario as Scenario
    from cybercl.scenarios.hashing import at_most as at_most
    from cybercl.scenarios.hashing import shuffled as shuffled
    from cybercl.scenarios.loading import freeze_scenario as freeze_scenario
    from cybercl.scenarios.loading import load_scenario as load_scenario
    from cybercl.scenarios.plan import ClusterCurves as ClusterCurves
    from cybercl.scenarios.plan import Plan as Plan
    from cybercl.scenarios.plan import Pool as Pool
    from cybercl.scenarios.plan import Takes as Takes
    from cybercl.scenarios.plan import TaskPlan as TaskPlan
    from cybercl.scenarios.source import Sample as Sample
    from cybercl.scenarios.source import Source as Source
    from cybercl.shift.arrays import shift_between as shift_between
    from cybercl.shift.measuring import ShiftModel as ShiftModel
    from cybercl.shift.measuring import ShiftSample as ShiftSample
    from cybercl.storage import Model as Model
else:

    def __getattr__(name: str) -> Any:
        for module, names in _LAZY.items():
            if name in names.split():
                return getattr(import_module(f"cybercl.{module}"), name)
        raise AttributeError(f"module 'cybercl' has no attribute {name!r}")
