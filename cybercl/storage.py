"""Where things are kept, and how they are written so that nothing is lost."""

import hashlib
import json
import os
import re
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self

import platformdirs
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from cybercl.errors import UserError


def home() -> Path:
    return Path(os.environ.get("CYBERCL_HOME") or platformdirs.user_data_dir("cybercl"))


def digest(*parts: object) -> str:
    """SHA-256 of JSON-like values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes ``path`` if the block ends well, and vanishes otherwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def explain(error: ValidationError, under: str | None = None) -> str:
    """The first few faults, each with its key. ``under`` renames the outermost key."""
    faults = []
    for fault in error.errors()[:3]:
        key = ".".join(map(str, (under, *fault["loc"][1:]) if under else fault["loc"]))
        message = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{key}: {message}" if key else message)
    return "; ".join(faults)


class Model(BaseModel):
    """A typed value that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="wrap")
    @classmethod
    def _name_the_possible_keys(cls, value: Any, validate: Any) -> Any:
        if isinstance(value, dict) and (unknown := value.keys() - cls.model_fields.keys()):
            raise ValueError(str(UserError.unknown("key", min(unknown), cls.model_fields)))
        return validate(value)

    @classmethod
    def from_toml(cls, path: Path, noun: str, **given: object) -> Self:
        """The file's table, with ``given`` on top. ``noun`` says what the file should be."""
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")) | given)
        except FileNotFoundError:
            raise UserError(f"There is no file {path}.") from None
        except ValueError as error:
            fault = explain(error) if isinstance(error, ValidationError) else error
            raise UserError(f"{path} is not a valid {noun}: {fault}") from error


class NewerFormatError(UserError):
    """The file is sound, and must be neither read nor replaced by this version."""


class Stored(Model):
    """A JSON file with a format version.

    When its layout changes, a subclass raises ``format`` and says in ``upgraded`` what moved.
    """

    noun: ClassVar[str]
    sealed: ClassVar[bool] = False
    """Whether the file ends in a checksum of itself, for files that only programs read."""

    format: int = 1

    def to_json(self) -> str:
        if not self.sealed:
            return self.model_dump_json(indent=1) + "\n"
        return _seal(self.model_dump_json().removesuffix("}"))

    def write(self, path: Path) -> None:
        write_text(path, self.to_json())

    @classmethod
    def upgraded(cls, content: dict[str, Any]) -> dict[str, Any]:
        """The content of a file of an older format, laid out as today's."""
        return content

    @classmethod
    def read(cls, path: Path) -> Self:
        text = path.read_text(encoding="utf-8", errors="replace")
        version = re.search(r'"format":\s*(\d{1,9})', text)
        newest = cls.model_fields["format"].default
        if version and int(version[1]) > newest:
            raise NewerFormatError(
                f"{path} is a {cls.noun} of format {version[1]}, from a newer cybercl. "
                "Upgrade cybercl to open it."
            )
        if cls.sealed:
            body = text.rpartition(',"checksum":')[0]
            if _seal(body) != text:
                raise UserError(f"{path} is damaged: the {cls.noun} does not match its checksum.")
            text = body + "}"
        if version and int(version[1]) < newest:
            try:
                text = json.dumps(cls.upgraded(json.loads(text)) | {"format": newest})
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise UserError(f"{path} is not a valid {cls.noun}: {error!r}") from error
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise UserError(f"{path} is not a valid {cls.noun}: {explain(error)}") from error

    @classmethod
    def cached(cls, path: Path) -> Self | None:
        """The file, or None where it is missing or damaged and so must be computed again."""
        try:
            return cls.read(path)
        except NewerFormatError:
            raise
        except (FileNotFoundError, NotADirectoryError, UserError):
            return None


class Cached(Stored):
    """What can be computed again, kept under a key of all that decides it."""

    noun: ClassVar[str] = "cache file"
    sealed: ClassVar[bool] = True

    @classmethod
    def place(cls, key: object) -> Path:
        return home() / "cache" / cls.__name__.strip("_").lower() / f"{digest(key)}.json"

    @classmethod
    def under(cls, key: object) -> Self | None:
        return cls.cached(cls.place(key))

    def keep(self, key: object) -> None:
        with suppress(OSError):  # A read-only store only costs time.
            self.write(self.place(key))


def _seal(body: str) -> str:
    return f'{body},"checksum":"{hashlib.sha256(body.encode()).hexdigest()}"}}\n'
