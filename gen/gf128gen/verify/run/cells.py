"""All that a path can change, as one mapping: its registers, its flags and its writable bytes."""

from typing import Literal, NamedTuple

from gf128gen.verify.algebra import words
from gf128gen.verify.algebra.words import Word
from gf128gen.verify.run.path import Path


class Cell(NamedTuple):
    kind: Literal["register", "flag", "byte"]
    number: int
    width: int


def cells_of(path: Path) -> dict[Cell, Word]:
    cpu = path.cpu
    cells = {Cell("register", number, cpu.register_bits): word for number, word in enumerate(cpu.registers)}
    for number, name in enumerate(cpu.flag_names):
        cells[Cell("flag", number, 1)] = words.pack([cpu.flag(name)])
    return cells | {Cell("byte", number, 8): word for number, word in path.memory.cells.items()}


def set_cell(path: Path, cell: Cell, word: Word) -> None:
    match cell.kind:
        case "register":
            path.cpu.registers[cell.number] = word
        case "flag":
            path.cpu.flags[path.cpu.flag_names[cell.number]] = words.bit(word, 0)
        case "byte":
            path.memory.cells[cell.number] = word
