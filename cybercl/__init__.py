"""A benchmark suite for continual learning in cyberattack detection.

The public names are listed in ``__init__.pyi``. They load on first use, so that declaring a
plugin imports nothing heavy.
"""

import lazy_loader

from cybercl.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
