"""The errors that are shown as one message, with no traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """A mistake that the user can mend. The message gives the cause and the fix."""

    @classmethod
    def unknown(cls, kind: str, name: str, known: Iterable[str]) -> "UserError":
        """The error for a name that does not exist, with near names or else the choices."""
        names = {choice.casefold(): choice for choice in sorted(known)}
        if near := difflib.get_close_matches(name.casefold(), names):
            hint = f"Did you mean {' or '.join(repr(names[match]) for match in near)}?"
        elif names:
            hint = f"Choose from: {', '.join(list(names.values())[:40])}."
        else:
            hint = "There is none to choose from."
        return cls(f"Unknown {kind} {name!r}. {hint}")


class RunError(Exception):
    """Work that was asked for correctly and failed."""
