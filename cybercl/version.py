from functools import cache
from importlib.metadata import PackageNotFoundError, version

VERSION = "0.2.0"

LIBRARIES = ("numpy", "scipy", "scikit-learn", "torch", "avalanche-lib")


@cache
def versions() -> dict[str, str]:
    """The versions of cybercl and of the libraries that strategies compute with."""
    found = {"cybercl": VERSION}
    for name in LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            continue
    return found
