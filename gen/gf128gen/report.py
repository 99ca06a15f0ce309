"""report.json: what a generated folder holds, and what its kernel costs."""

import json
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from gf128gen.errors import Gf128Error
from gf128gen.target import LEAKAGE_CLASSES, Leakage, Target, target_from_table, target_to_table

FORMAT = 1
GENERATOR = "gf128gen"
REPORT_FILE = "report.json"

Language = Literal["asm", "c"]
SOURCE_FILES: Mapping[Language, str] = {"asm": "gf128.S", "c": "gf128.c"}
HEADER_FILE = "gf128.h"


@dataclass(frozen=True, kw_only=True)
class Report:
    """Cycles are those of whole calls on aligned buffers, from the call instruction to the return.

    For C, the cycles, the flash and the stack depend on the compiler, and are None.
    """

    command: str
    target: Target
    leakage: Leakage
    lang: Language
    design: str
    cycles_per_block: int | None
    one_block_call: int | None
    mul_cycles: int | None
    setkey_cycles: int | None
    cycles_are_modelled: bool
    flash_bytes: int | None
    key_bytes: int
    key_alignment: int
    stack_bytes: int | None
    """The deepest of the three functions, return address included."""
    secret_addresses: bool
    secret_branches: bool
    profile: Mapping[str, int] = field(default_factory=dict)
    """The cycles of a block, by phase."""
    proof: Mapping[str, Any] | None = None
    files: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each other file in the folder, by name."""

    def to_json(self) -> str:
        table: dict[str, Any] = {"format": FORMAT, "generator": GENERATOR, "mcu": self.target.name}
        table |= {entry.name: getattr(self, entry.name) for entry in fields(self)}
        table["target"] = target_to_table(self.target)
        return json.dumps(table, indent=2, default=dict) + "\n"


_COUNT = (int,)
_COUNT_OR_NULL = (int, type(None))
_JSON_TYPES: Mapping[str, tuple[type, ...]] = {
    **dict.fromkeys(("command", "leakage", "lang", "design"), (str,)),
    **dict.fromkeys(("cycles_per_block", "one_block_call", "mul_cycles", "setkey_cycles"), _COUNT_OR_NULL),
    **dict.fromkeys(("flash_bytes", "stack_bytes"), _COUNT_OR_NULL),
    **dict.fromkeys(("key_bytes", "key_alignment"), _COUNT),
    **dict.fromkeys(("cycles_are_modelled", "secret_addresses", "secret_branches"), (bool,)),
    **dict.fromkeys(("target", "profile", "files"), (dict,)),
    "proof": (dict, type(None)),
}
_CHOICES = {"leakage": LEAKAGE_CLASSES, "lang": tuple(SOURCE_FILES)}


def read_report(folder: Path | str) -> Report:
    """The report of a generated folder. Keys that this version does not know are ignored."""
    path = Path(folder) / REPORT_FILE
    table = _read_table(path)
    version = table.get("format")
    if type(version) is not int or version < 1 or table.get("generator") != GENERATOR:
        raise _broken(path, "it is not a report of gf128gen")
    if version > FORMAT:
        raise Gf128Error(
            f"{path} has format {version}, and this gf128gen reads format {FORMAT}. Upgrade gf128gen."
        )
    values = {name: table[name] for name in _JSON_TYPES if name in table}
    for entry in fields(Report):
        if entry.name not in values and entry.default is MISSING and entry.default_factory is MISSING:
            raise _broken(path, f'"{entry.name}" is missing')
    for name, value in values.items():
        well_typed = type(value) in _JSON_TYPES[name] and not (type(value) is int and value < 0)
        if not well_typed or value not in _CHOICES.get(name, [value]):
            raise _broken(path, f'"{name}" cannot be {json.dumps(value)[:40]}')
    values["target"] = target_from_table(values["target"], f'{path}, in "target"')
    return Report(**values)


def _read_table(path: Path) -> dict[str, Any]:
    if not path.parent.is_dir():
        problem = "is not a folder" if path.parent.exists() else "does not exist"
        raise Gf128Error(f"{path.parent} {problem}. Name a folder that `gf128gen generate` wrote.")
    if not path.is_file():
        raise Gf128Error(f"{path.parent} has no {path.name}. Name a folder that `gf128gen generate` wrote.")
    try:
        table = json.loads(path.read_bytes())
    except OSError as error:
        raise Gf128Error(f"cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise _broken(path, f"it is not JSON ({error})") from None
    if not isinstance(table, dict):
        raise _broken(path, "it is not a JSON object")
    return table


def _broken(path: Path, reason: str) -> Gf128Error:
    return Gf128Error(f"cannot use {path}: {reason}. Run `gf128gen generate` again, into a new folder.")
