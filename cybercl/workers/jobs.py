"""Units of work, and what every way of running them offers."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from traceback import FrameSummary, StackSummary, extract_tb, format_exception
from typing import Any, ClassVar, Self

from cybercl.errors import RunError, UserError
from cybercl.specs import Spec

# One thread a job makes the numbers independent of --jobs and of the number of cores.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Job:
    """``function(*args)``, or ``function(shared value, *args)`` when ``shared`` names one."""

    function: Callable[..., Any]
    args: tuple[Any, ...] = ()
    shared: str | None = None

    def call(self, shared: Mapping[str, Any]) -> Any:
        if self.shared is None:
            return self.function(*self.args)
        return self.function(shared[self.shared], *self.args)


@dataclass(frozen=True)
class Failure:
    """What a job gives instead of a value when it raises, hangs or dies."""

    message: str
    by_user: bool = False
    """It raised a ``UserError``."""
    traceback: str = ""
    """The whole traceback, if it raised."""

    @classmethod
    def of(cls, error: BaseException) -> Self:
        message = str(error)
        if not isinstance(error, UserError | RunError):
            place = _place(extract_tb(error.__traceback__))
            where = f"{place.filename}, line {place.lineno}, in {place.name}"
            message = f"{type(error).__name__}: {error} ({where})"
        return cls(message, isinstance(error, UserError), "".join(format_exception(error)))


KILLED = Failure("its process was killed, as happens when memory runs out")


def _place(frames: StackSummary) -> FrameSummary:
    """The line to look at: the last in the user's own files, or else the plugin's first."""
    engine = str(Path(__file__).parents[1]) + os.sep
    outside = [frame for frame in frames if not frame.filename.startswith(engine)]
    installed = (sys.prefix + os.sep, sys.base_prefix + os.sep)
    own = [frame for frame in outside if not frame.filename.startswith(installed)]
    return (own[-1:] or outside or frames[-1:])[0]


class Workers(ABC):
    """Runs each job in a process of its own, on one thread. Nothing starts until it is needed."""

    remote: ClassVar[bool] = False
    """Jobs run on other machines, which may not see this one's files."""
    in_process: ClassVar[bool] = False
    """Jobs run in the command's own process, and may use its terminal."""

    switches: Iterable[str] = ()
    """Environment variables to set to 1, where the jobs' processes are cybercl's own to start."""

    @abstractmethod
    def preload(self, plugins: Iterable[Spec], modules: Iterable[str] = ()) -> None:
        """Starts importing, once for all jobs, the code that they will use."""

    @abstractmethod
    def share(self, key: str, value: object) -> None:
        """Offers a large value to jobs. A worker receives it once."""

    @abstractmethod
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        """Each job's position and its value or ``Failure``, as it ends. Consume it whole."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
