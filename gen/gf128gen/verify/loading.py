"""From files to an image, through the target's real compiler, assembler and linker."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from gf128gen import toolchain
from gf128gen.errors import Gf128Error
from gf128gen.target import Target
from gf128gen.verify.elf import Elf
from gf128gen.verify.image import Image

DEFAULT_FLAGS = ("-O2",)
SOURCE_SUFFIXES = (".c", ".S", ".s")
_DEBUGGING = ("-gdwarf-2",)
"""For source lines, in the one version that all the toolchains write. It changes no code."""


def load_image(files: Sequence[Path], target: Target, flags: Sequence[str] = DEFAULT_FLAGS) -> Image:
    """Takes one linked ELF file, or any sources and object files. `flags` are the compiler's."""
    with tempfile.TemporaryDirectory(prefix="gf128gen-") as folder:
        work, objects = Path(folder), []
        for number, file in enumerate(files):
            if not file.is_file():
                raise Gf128Error(f"{file} {'is not a file' if file.exists() else 'does not exist'}.")
            built = file
            if file.suffix in SOURCE_SUFFIXES:
                built = toolchain.compile_file(target, file, work / f"{number}.o", [*_DEBUGGING, *flags])
            elf = Elf(built, target, str(file))
            if elf.is_linked and len(files) > 1:
                raise Gf128Error(f"{file} is linked already, so it cannot be given with other files.")
            if elf.is_linked:
                return elf.image(elf.undefined)
            objects.append(built)
        return _link(objects, target, work, ", ".join(map(str, files)))


def _link(objects: list[Path], target: Target, work: Path, name: str) -> Image:
    """What nothing defines gets a stand-in, since the function to be proved may have no need of it."""
    options = ["--entry=0", "--unresolved-symbols=ignore-all"]
    elf = Elf(toolchain.link(target, objects, work / "linked.elf", options), target, name)
    wanted = {symbol for path in objects for symbol in Elf(path, target, name).undefined}
    missing = sorted(symbol for symbol in wanted - elf.defined if re.fullmatch(r"[\w.$]+", symbol, re.ASCII))
    stand_ins = work / "missing.s"
    stand_ins.write_text(
        ".text\n" + "".join(f".balign 4\n.globl {name}\n{name}: .long -1\n" for name in missing)
    )
    if missing:
        objects = [*objects, toolchain.compile_file(target, stand_ins, work / "missing.o")]
    # Linked strictly, so that no reference is left to point at address 0.
    return Elf(toolchain.link(target, objects, work / "linked.elf", options[:1]), target, name).image(missing)
