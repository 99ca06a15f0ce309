"""Writes and proves constant-time GHASH kernels for microcontrollers.

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gf128gen.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name == "__all__" or (
            name.isidentifier() and name[0] != "_" and not find_spec(f"gf128gen.{name}")
        ):
            api = import_module("gf128gen.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"gf128gen has no {name}")

    def __dir__() -> list[str]:
        return sorted(import_module("gf128gen.api").__all__)
