"""A plugin's keyword parameters are its settings, checked against their annotations."""

import contextlib
import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_json

from cybercl.errors import UserError
from cybercl.storage import explain


def keywords(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Parameters that are keyword-only or have a default. ``**rest`` takes in a base class's."""
    functions = [target]
    if inspect.isclass(target):
        functions = [vars(c)["__init__"] for c in target.__mro__[:-1] if "__init__" in vars(c)]
    found: dict[str, inspect.Parameter] = {}
    for function in functions:
        parameters = inspect.signature(function).parameters.values()
        for each in parameters:
            if each.kind is each.KEYWORD_ONLY or each.default is not each.empty:
                found.setdefault(each.name, each.replace(annotation=_annotation(each, function)))
        if all(each.kind is not each.VAR_KEYWORD for each in parameters):
            break
    return found


def _annotation(parameter: inspect.Parameter, function: Callable[..., Any]) -> Any:
    if isinstance(parameter.annotation, str):
        with contextlib.suppress(NameError):  # The type may exist for type checkers only.
            return eval(parameter.annotation, inspect.unwrap(function).__globals__)
    elif parameter.annotation is not parameter.empty:
        return parameter.annotation
    # The default's type stands in, so that flag=False never arrives as the text "False".
    return {bool: bool, int: int | float, float: float}.get(type(parameter.default), Any)


def as_json(value: Any) -> Any:
    """Settings as a result records them."""

    def plain(odd: Any) -> Any:
        return odd.tolist() if hasattr(odd, "tolist") else repr(odd)

    return json.loads(to_json(value, fallback=plain, inf_nan_mode="strings"))


def resolve(target: Callable[..., Any], given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Every keyword parameter's value: the given one, checked and converted, or the default."""
    parameters = keywords(target)
    if unknown := sorted(given.keys() - parameters.keys()):
        raise UserError.unknown(f"setting of {owner}:", unknown[0], parameters)
    values = {}
    for name, parameter in parameters.items():
        # A recorded default, such as "Infinity", stands for the default itself.
        if name in given and not _is_default(parameter, given[name]):
            values[name] = _check(parameter, given[name], owner)
        elif parameter.default is parameter.empty:
            raise UserError(f"The setting {name!r} of {owner} has no default. Give it a value.")
        else:
            values[name] = parameter.default
    return values


def _is_default(parameter: inspect.Parameter, value: Any) -> bool:
    return isinstance(value, str) and value == as_json(parameter.default)


def _check(parameter: inspect.Parameter, value: Any, owner: str) -> Any:
    config = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)
    checker = TypeAdapter(list[parameter.annotation], config=config)  # type: ignore[name-defined]
    try:
        return checker.validate_python([value])[0]
    except ValidationError as error:
        shown = "" if isinstance(value, list | dict) else f" (given {value!r})"
        fault = explain(error, under=parameter.name)
        raise UserError(f"Bad setting of {owner}{shown}. {fault}.") from error


def check_device(device: str) -> None:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise UserError.unknown("device", device, ["cpu", "cuda"])


def parse_sweep(pairs: Iterable[str]) -> dict[str, list[Any]]:
    """``key=value`` and ``key=value,value`` words as each key's values.

    A value is read as JSON where it is JSON, and else as text.
    """
    sweep: dict[str, list[Any]] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        key = key.strip()
        if not equals:
            raise UserError(f"--set takes key=value, such as epochs=3, and got {pair!r}.")
        if key in sweep:
            raise UserError(
                f"--set gives {key!r} twice. Give it once. `cybercl run` takes several values "
                f"as {key}=A,B."
            )
        values = _json_or_text(f"[{text}]")
        if isinstance(values, str) or not values:
            whole = _json_or_text(text)
            values = [_json_or_text(word) for word in text.split(",")] if whole == text else [whole]
        sweep[key] = values
    return sweep


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """``key=value`` words, for a command that takes one value a key."""
    sweep = parse_sweep(pairs)
    for key, values in sweep.items():
        if len(values) > 1:
            raise UserError(
                f"--set gives {key!r} {len(values)} values, and only `cybercl run` takes several. "
                f"Quote text that holds a comma: '{key}=\"a,b\"'."
            )
    return {key: values[0] for key, values in sweep.items()}


def _json_or_text(text: str) -> Any:
    try:
        return TypeAdapter(Any).validate_json(text)
    except ValidationError:
        return text
