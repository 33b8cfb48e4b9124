"""Downloads one file of a card, taking up where an earlier try broke off."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import requests
import tenacity

from cybercl.data.cards import Card, CardFile
from cybercl.data.files import File
from cybercl.errors import RunError, UserError
from cybercl.progress import progress
from cybercl.storage import home

TIMEOUT = 30
"""Seconds in which a server must answer, or send more."""
TRIES = 6
FIRST_WAIT = 1.0
"""Seconds before the second try. Each later wait is twice as long."""


def download(listed: CardFile, card: Card) -> File:
    """The checked file. Whole or not, it outlives a failure, so that no byte is fetched twice."""
    if not listed.url:
        raise UserError(f"{card.name} cannot be downloaded. With its files: {card.how_to_get}")
    file = File(listed.name, home() / "cache" / "downloads" / card.name / listed.sha256)
    file.path.parent.mkdir(parents=True, exist_ok=True)
    if _whole(file, listed):
        return file
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_passing),
        stop=tenacity.stop_after_attempt(TRIES),
        wait=tenacity.wait_exponential(FIRST_WAIT),
        reraise=True,
    )
    try:
        retrying(_attempt, file, listed)
    except requests.RequestException as error:
        raise RunError(
            f"Could not download {listed.url} ({error}). The store is as it was. Try again, which "
            "goes on from here, or copy the file by other means and use --from FOLDER."
        ) from error
    except OSError as error:
        error.filename = str(file.path)
        raise
    return file


def _attempt(file: File, listed: CardFile) -> None:
    with progress(listed.name, listed.bytes) as advance:
        _append(listed.url, file.path, advance)
    if _whole(file, listed):
        return
    if file.path.stat().st_size < listed.bytes:
        raise requests.ConnectionError("the file was cut short")
    file.path.unlink()
    raise RunError(
        f"{listed.url} gave a changed file: its SHA-256 should be {listed.sha256}. "
        "The store is as it was. Try again."
    )


def _append(url: str, path: Path, advance: Callable[[float], None]) -> None:
    have = path.stat().st_size if path.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            path.unlink()  # It is as long as the server's file, and yet not the right one.
        response.raise_for_status()
        resumed = response.status_code == requests.codes.partial_content
        advance(have if resumed else 0)
        with path.open("ab" if resumed else "wb") as saved:
            for chunk in response.iter_content(1 << 16):
                advance(saved.write(chunk))


def _passing(error: BaseException) -> bool:
    """Whether another try may fare better."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in (408, 416, 429, 500, 502, 503, 504)
    return isinstance(error, requests.RequestException)


def _whole(file: File, listed: CardFile) -> bool:
    with suppress(UserError, FileNotFoundError), progress(f"Checking {listed.name}"):
        return listed.has(file.sha256())
    return False
