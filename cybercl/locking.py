"""Keeps two commands from changing the same files at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cybercl.errors import UserError
from cybercl.progress import note


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Holds the lock file ``path``, after waiting for any command that has it."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        try:
            lock.acquire(timeout=1)
        except TimeoutError:
            note(f"Waiting for another command, which holds {path}.")
            lock.acquire()
    except (OSError, NotImplementedError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(
            f"{path} cannot be locked: {cause}. Its folder must be writable, on a disk that has "
            "free space and supports file locks."
        ) from error
    try:
        yield
    finally:
        lock.release()
