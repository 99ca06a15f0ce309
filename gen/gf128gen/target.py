"""Cores and chips, read from targets/."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from gf128gen.errors import Gf128Error
from gf128gen.resources import data_folder

Leakage = Literal["strict", "timing", "none"]
LEAKAGE_CLASSES: tuple[Leakage, ...] = ("strict", "timing", "none")
"""From the strongest promise to the weakest."""


@dataclass(frozen=True)
class Toolchain:
    """How to build for a core. A word in braces is filled in when a command runs."""

    packages: Sequence[str]
    """The Debian packages that hold the tools."""
    default_mcu: str
    compile: Sequence[str]
    link: Sequence[str]
    linker_option: str
    script: str | None = None
    """A linker script under targets/runtime, where the toolchain brings none."""
    runtime: str | None = None
    """A source file under targets/runtime, with the helpers that the compiler calls."""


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
    toolchain: Toolchain = field(compare=False, repr=False)


@dataclass(frozen=True)
class Target:
    """A chip, or a bare core with the memory of a large chip."""

    name: str
    core: Core
    flash: int
    ram: int
    multiplier_address: int | None = None
    """Where a memory-mapped multiplier lies, if the chip has one."""
    compiler_mcu: str | None = None
    """The compiler's name for the chip, where it tells the chips of a core apart."""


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
        toolchain=Toolchain(**table["toolchain"]),
    )


def load_target(mcu: str) -> Target:
    path = data_folder("targets") / "chips" / f"{mcu}.toml"
    if not path.is_file():
        raise Gf128Error(f'unknown MCU "{mcu}".')
    table = tomllib.loads(path.read_text())
    return Target(
        mcu,
        load_core(table["core"]),
        table["flash"],
        table["ram"],
        table.get("multiplier_address"),
        table.get("compiler_mcu"),
    )


def target_to_table(target: Target) -> dict[str, str | int | None]:
    return {**vars(target), "core": target.core.name}


def target_from_table(table: Mapping[str, object], origin: str) -> Target:
    return Target(**{**table, "core": load_core(table["core"])})  # type: ignore[arg-type]
