"""Decoders, written as tables of bit patterns in the notation of the manuals."""

from collections.abc import Callable, Iterable
from itertools import groupby


class UndefinedError(Exception):
    """The bytes are no instruction that the prover knows, or one whose effect the manual leaves open."""


class Register(int):
    def __str__(self) -> str:
        return f"r{int(self)}"


class Address(int):
    def __str__(self) -> str:
        return f"{int(self):#x}"


class Instruction:
    """A call of one of a CPU's methods, with the operands that the bytes give."""

    def __init__(
        self,
        meaning: Callable[..., None],
        *operands: object,
        cost: str = "alu",
        needs: str | None = None,
        name: str | None = None,
        shown: Iterable[object] | None = None,
    ) -> None:
        self.meaning, self.operands = meaning, operands
        self.cost = cost
        """A key of the core's table of cycles."""
        self.needs = needs
        """A feature that the core must have."""
        self.name = name or meaning.__name__.rstrip("_")
        self.size = 2
        self._shown = operands if shown is None else shown

    def __str__(self) -> str:
        return f"{self.name} {', '.join(map(str, self._shown))}".strip()


class Patterns:
    """Pairs of a pattern and a function. A letter marks the bits of the function's argument of that name.

    A function with an argument `here` gets the address that relative operands count from.
    """

    def __init__(self, *rows: tuple[str, Callable[..., Instruction]]) -> None:
        self.rows = [(*_parse(pattern.replace(" ", "")), build) for pattern, build in rows]

    def decode(self, code: int, here: int) -> Instruction:
        """By the first pattern that matches."""
        for mask, value, runs, build in self.rows:
            if code & mask == value:
                fields = {"here": here} if "here" in build.__code__.co_varnames else {}
                for letter, low, width in runs:
                    fields[letter] = fields.get(letter, 0) << width | code >> low & (1 << width) - 1
                return build(**fields)
        raise UndefinedError


def _parse(pattern: str) -> tuple[int, int, list[tuple[str, int, int]]]:
    mask = int("".join("1" if symbol in "01" else "0" for symbol in pattern), 2)
    value = int("".join("1" if symbol == "1" else "0" for symbol in pattern), 2)
    runs, low = [], len(pattern)
    for symbol, run in groupby(pattern):
        width = len(list(run))
        low -= width
        if symbol.isalpha():
            runs.append((symbol, low, width))
    return mask, value, runs


def signed(value: int, width: int) -> int:
    return value - (value >> width - 1 << width)


def require(allowed: object) -> None:
    if not allowed:
        raise UndefinedError
