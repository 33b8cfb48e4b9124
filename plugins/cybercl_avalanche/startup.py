"""Imports Avalanche, putting off its libraries for plots, logs, metrics, downloads and GEM.

They take as long to load as torch does, and no training step calls them. Only the importers named
here get stand-ins, and ``sys.modules`` never holds one.
"""

import builtins
import gc
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

_PUT_OFF = {
    "avalanche": (
        "gdown",
        "matplotlib",
        "pytorchcv.model_provider",
        "qpsolvers",
        "torch.utils.tensorboard",
        "torchmetrics",
        "wandb",
    ),
    "torchvision": ("torch._dynamo",),
}
_real_import = builtins.__import__


class _Later:
    """What an import statement gives. The statement runs when that is first used."""

    def __init__(self, load: Callable[[], Any]) -> None:
        self._load = load

    def __getattr__(self, attribute: str) -> Any:
        # typing and inspect probe every global for such names.
        if attribute.startswith("_") and attribute != "__version__":
            raise AttributeError(attribute)
        later = _Later(lambda: getattr(self._load(), attribute))
        return later if builtins.__import__ is _import else later._load()

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._load()(*arguments, **keywords)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self._load())


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    importer = (globals or {}).get("__name__", "").partition(".")[0]
    if level == 0 and name.startswith(_PUT_OFF.get(importer, ())):
        return _Later(partial(_real_import, name, fromlist=fromlist))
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
