"""mortaudit tells how far a death count can be trusted.

Each command is a function of the same name here. The names are listed in ``__init__.pyi``, and
load on first use, so importing the package costs nothing.
"""

import sys
from types import ModuleType

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        # Importing the subpackage `causes` would otherwise hide the function of that name.
        if not (name == "causes" and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
