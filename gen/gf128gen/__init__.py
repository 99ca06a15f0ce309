"""Writes and proves constant-time GHASH kernels for microcontrollers.

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gf128gen.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if not name.startswith("_") or name == "__all__":
            api = import_module("gf128gen.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"gf128gen has no {name}")

    def __dir__() -> list[str]:
        return sorted(import_module("gf128gen.api").__all__)
