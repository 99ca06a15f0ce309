"""Lays out a function's frame, which its subroutines share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gf128gen.ir.builder import Builder
from gf128gen.ir.ops import ZERO, Body, Space, Traits, Vector
from gf128gen.machine.instruction import Cell, Routine, flattened

_WIPED_IN_A_ROW = 4
_MOST_UNROLLED = 16


@dataclass(frozen=True)
class Frame:
    offsets: Mapping[Space, int]
    size: int
    below: int = 0
    """The bytes of return addresses between the stack pointer and the frame."""

    @staticmethod
    def of(routines: Sequence[Routine], limb_bytes: int) -> Frame:
        """The busiest bytes come first, where short offsets reach them."""
        uses = Counter(
            cell.space for routine in routines for step in flattened(routine.placed) for cell in step.cells
        )
        offsets, size = {}, 0
        for space in sorted(uses, key=lambda space: space.frame_bytes / uses[space]):
            offsets[space] = size
            size += -(-space.frame_bytes // limb_bytes) * limb_bytes
        return Frame(offsets, size)

    def offset(self, cell: Cell) -> int:
        return self.offsets[cell.space] + cell.offset

    def from_stack_pointer(self, cell: Cell) -> int:
        return self.below + self.offset(cell)

    def wipe(self, traits: Traits) -> tuple[Body, Frame]:
        """The code that zeroes the whole frame, and this frame with a name for the whole."""
        code, whole = Builder(traits, "wipe"), Space("frame", writable=True, frame_bytes=self.size)
        limbs = 0 if all(space.left_zero for space in self.offsets) else self.size // traits.limb_bytes

        def turn(pointer: Vector) -> Vector:
            code.store_limbs(pointer[0], [ZERO] * width)
            return [code.advance(pointer[0], width * traits.limb_bytes)]

        with code.phase("wipe"):
            start = code.address(whole)
            width = max(_WIPED_IN_A_ROW, -(-limbs // 256))
            if limbs > _MOST_UNROLLED:
                (start,) = code.repeat(limbs // width, turn, [start])
                limbs %= width
            code.store_limbs(start, [ZERO] * limbs)
        return code.body, replace(self, offsets={**self.offsets, whole: 0})
