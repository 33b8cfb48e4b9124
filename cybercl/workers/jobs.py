"""Units of work, and what every way of running them offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from cybercl.specs import Spec


@dataclass(frozen=True)
class Job:
    """``function(*args)``, or ``function(shared value, *args)`` when ``shared`` names one."""

    function: Callable[..., Any]
    args: tuple[Any, ...] = ()
    shared: str | None = None


@dataclass(frozen=True)
class Failure:
    """What a job gives instead of a value when it raises, hangs or dies."""

    message: str
    by_user: bool = False
    """It raised a ``UserError``."""
    traceback: str = ""
    """The whole traceback, if it raised."""


class Workers(ABC):
    """Runs each job in a process of its own, on one thread. Nothing starts until it is needed."""

    remote: ClassVar[bool] = False
    """Jobs run on other machines, which may not see this one's files."""
    in_process: ClassVar[bool] = False
    """Jobs run in the command's own process, and may use its terminal."""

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
