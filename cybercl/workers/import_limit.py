"""Applies --timeout to imports."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

SHORTEST = 5.0
"""Seconds. One module of torch can take longer to load than a small run takes."""


@contextmanager
def import_limit(timeout: float | None, on_alarm: Callable[..., Any] | int) -> Iterator[None]:
    """Sends SIGALRM whenever the block has begun no new module for ``timeout`` seconds.

    A large library is thus not taken for a plugin that hangs.
    """
    if timeout is None:
        yield
        return
    clock = _Clock(max(timeout, SHORTEST))
    earlier_handler = signal.signal(signal.SIGALRM, on_alarm)
    earlier_timer = clock.restart()
    sys.meta_path.insert(0, clock)
    try:
        yield
    finally:
        sys.meta_path.remove(clock)
        signal.setitimer(signal.ITIMER_REAL, *earlier_timer)
        signal.signal(signal.SIGALRM, earlier_handler)


class _Clock:
    """A finder of modules that finds none, and restarts the timer at each new name."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._seen: set[str] = set()

    def restart(self) -> tuple[float, float]:
        return signal.setitimer(signal.ITIMER_REAL, self._seconds, self._seconds)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self._seen:
            self._seen.add(name)
            self.restart()
