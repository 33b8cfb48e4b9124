"""Imports Avalanche, putting off the libraries that training does not use until they are used.

They take as long to load as torch does. Only the importers named here get stand-ins, and
``sys.modules`` never holds one.
"""

import builtins
import gc
import pkgutil
import warnings
from typing import Any

_PUT_OFF = {
    "avalanche": (
        "gdown",
        "matplotlib",
        "pytorchcv",
        "qpsolvers",
        "torch.utils.tensorboard",
        "torchmetrics",
        "wandb",
    ),
    "torchvision": ("torch._dynamo",),
}
_real_import = builtins.__import__


class _Later:
    """A module, or something in one, that is imported when it is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # typing and inspect probe for such names
            raise AttributeError(attribute)
        later = _Later(f"{self._name}.{attribute}")
        return later if builtins.__import__ is _import else later._load()

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._load()(*arguments, **keywords)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self._load())

    def _load(self) -> Any:
        return pkgutil.resolve_name(self._name)


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    importer = (globals or {}).get("__name__", "").partition(".")[0]
    if level == 0 and name.startswith(_PUT_OFF.get(importer, ())):
        return _Later(name if fromlist else name.partition(".")[0])
    return _real_import(name, globals, locals, fromlist, level)


def _import_avalanche() -> None:
    collecting = gc.isenabled()
    gc.disable()  # Importing makes many objects and frees few.
    builtins.__import__ = _import
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import avalanche  # noqa: F401
    finally:
        builtins.__import__ = _real_import
        if collecting:
            gc.enable()


_import_avalanche()
