"""Runs a folder of AES-GCM on a simulator. `open_library` keeps one running, for scripts of one's own."""

from gf128gen.sim.gcm.library import Library, open_library
from gf128gen.sim.gcm.script import Script

__all__ = ["Library", "Script", "open_library"]
