"""Cores and chips, read from targets/."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from gf128gen.errors import Gf128Error
from gf128gen.resources import data_folder

Leakage = Literal["strict", "timing", "none"]
LEAKAGE_CLASSES: tuple[Leakage, ...] = ("strict", "timing", "none")
"""From the strongest promise to the weakest."""


@dataclass(frozen=True)
class Core:
    """A CPU: its instruction set, what each kind of instruction costs, and what leaks."""

    name: str
    isa: str
    features: frozenset[str]
    return_address_bytes: int
    cycles_are_modelled: bool
    variable_time: frozenset[str]
    """Mnemonics whose time depends on their operands."""
    uncached: frozenset[str]
    """The memories, of "ram" and "flash", that take the same time at every address."""
    balanced_branches: bool
    """Whether two arms with equal cycle counts take the same time."""
    cycles: Mapping[str, int] = field(compare=False)


@dataclass(frozen=True)
class Target:
    """A chip, or a bare core with the memory of a large chip."""

    name: str
    core: Core
    flash: int
    ram: int
    multiplier_address: int | None = None
    """Where a memory-mapped multiplier lies, if the chip has one."""


@cache
def load_core(name: str) -> Core:
    table = tomllib.loads((data_folder("targets") / "cores" / f"{name}.toml").read_text())
    leakage = table["leakage"]
    return Core(
        name=name,
        isa=table["isa"],
        features=frozenset(table["features"]),
        return_address_bytes=table["return_address_bytes"],
        cycles_are_modelled=table["cycles_are_modelled"],
        variable_time=frozenset(leakage["variable_time"]),
        uncached=frozenset(leakage["uncached"]),
        balanced_branches=leakage["balanced_branches"],
        cycles=table["cycles"],
    )


def load_target(mcu: str) -> Target:
    path = data_folder("targets") / "chips" / f"{mcu}.toml"
    if not path.is_file():
        raise Gf128Error(f'unknown MCU "{mcu}".')
    table = tomllib.loads(path.read_text())
    return Target(
        mcu, load_core(table["core"]), table["flash"], table["ram"], table.get("multiplier_address")
    )
