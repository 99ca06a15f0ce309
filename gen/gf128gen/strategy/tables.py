"""Multiplication by looking up multiples of H. The index is secret, so none of this is `strict`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

from gf128gen.errors import DesignError
from gf128gen.field import BLOCK_BYTES, DEGREE
from gf128gen.ir.builder import Builder
from gf128gen.ir.ops import ZERO, Traits, Value, Vector, constant
from gf128gen.ir.repetition import in_frame, scan_rows
from gf128gen.ir.vectors import padded, swap_fields
from gf128gen.strategy.bit_order import BitOrder
from gf128gen.strategy.method import LimbMethod
from gf128gen.strategy.reduction import times_power_of_x

if TYPE_CHECKING:
    from gf128gen.strategy.design import Design

_ROW_SHIFT = 4
"""A row is 16 bytes."""


class _Lookup(NamedTuple):
    shift: int
    """The power of x within a limb, by which the row is multiplied."""
    offset: int
    """The limb at which the row is added."""
    limb: int
    low_bit: int
    """Where the index lies. A window that hangs over the end of its limb is filled with zeros."""


@dataclass(frozen=True, repr=False)
class Table(LimbMethod):
    """A comb over a table of 2^window multiples of H, into an accumulator that is reduced once a block.

    A shift by whole limbs is only a renaming, so all lookups with the same shift within a limb share a round.
    """

    window: int = 4
    teeth: int = 1
    """From how many distant places of the block an index takes its bits. More shorten the accumulator."""
    unroll: bool = True

    def __post_init__(self) -> None:
        self.require_choice("window", range(2, 9))
        self.require_choice("teeth", (1, 2, 4, 8))
        self.require_choice("unroll", (False, True))
        if self.teeth > 1 and (self.window not in (2, 4, 8) or self.teeth > self.window):
            raise DesignError(
                f"{self} needs a window of 2, 4 or 8 bits, with at least one bit for each tooth."
            )
        if not self.unroll and (self.teeth > 1 or self.window not in (2, 4)):
            raise DesignError(
                f"{self} has rounds that differ. A loop needs one tooth and a window of 2 or 4."
            )

    def prepare(self, design: Design, code: Builder, key: Value, h: Vector) -> int:
        powers = self._plan(design.bit_order, code.traits)[0]
        return fill_table(code, key, multiples(code, design.bit_order, h, powers))

    def multiply(self, design: Design, code: Builder, key: Value, state: Vector) -> Vector:
        order, lookups = design.bit_order, self._plan(design.bit_order, code.traits)[1]
        rounds = [list(group) for _, group in groupby(lookups, key=lambda lookup: lookup.shift)]
        length = len(state) + lookups[0].offset + (len(rounds) > 1)

        def one_round(total: Vector, step: int, lookups: list[_Lookup], row_of: _RowFinder) -> Vector:
            with code.phase("shift"):
                total = order.times_x(code, padded(total, length), step)
            for lookup in lookups:
                with code.phase("index"):
                    row = row_of(lookup)
                total = add_row(code, padded(total, length), lookup.offset, row)
                total = design.reduce.during(code, order, total, lookup.offset + len(state))
            return total

        with code.phase("index"):
            indexes = list(state)
            for first, second, bits in self._exchanges(order, code.traits):
                indexes[first], indexes[second] = swap_fields(code, indexes[first], indexes[second], bits)
        if self.unroll:
            with code.phase("index"):
                row_of = self._row_finder(code, key, indexes)
            total: Vector = []
            for before, lookups in pairwise([rounds[0], *rounds]):
                total = one_round(total, before[0].shift - lookups[0].shift, lookups, row_of)
            return design.reduce.finish(code, order, total)

        def turn(variables: Vector) -> Vector:
            total, limbs = variables[:length], variables[length:]
            total = one_round(
                total,
                self.window,
                rounds[0],
                lambda at: row_pointer(code, key, limbs[at.limb], at.low_bit, self.window),
            )
            with code.phase("index"):
                return [
                    *padded(total, length),
                    *(order.times_x(code, [limb], self.window)[0] for limb in limbs),
                ]

        return design.reduce.finish(
            code, order, code.repeat(len(rounds), turn, [*[ZERO] * length, *indexes])[:length]
        )

    def _exchanges(self, order: BitOrder, traits: Traits) -> list[tuple[int, int, int]]:
        """The swaps of fields between limbs that bring the bits of each index together."""
        limbs = DEGREE // traits.limb_bits
        if self.teeth > limbs:
            raise DesignError(f"{self} has more teeth than a block has limbs on this core, {limbs}.")
        exchanges = []
        for bits in (1, 2, 4)[: self.teeth.bit_length() - 1]:
            distance = limbs // self.teeth * bits
            for limb in range(limbs):
                if not limb & distance:
                    first, second = order.number([limb, limb + distance])
                    exchanges.append((first, second, bits))
        return exchanges

    def _plan(self, order: BitOrder, traits: Traits) -> tuple[list[int], list[_Lookup]]:
        """The power of x for each bit of an index, and the lookups from the highest power down."""
        width = traits.limb_bits
        powers = [
            [start + order.power(traits, bit) for bit in range(width)] for start in range(0, DEGREE, width)
        ]
        for first, second, bits in self._exchanges(order, traits):
            for bit in range(width):
                if not bit & bits:
                    powers[first][bit + bits], powers[second][bit] = (
                        powers[second][bit],
                        powers[first][bit + bits],
                    )
        lows = (
            range(width - self.window, -self.window, -self.window)
            if order.reflected
            else range(0, width, self.window)
        )
        lookups = []
        for limb, limb_powers in enumerate(powers):
            for low in lows:
                offset, shift = divmod(min(limb_powers[max(low, 0) : low + self.window]), width)
                lookups.append(_Lookup(shift, offset, limb, low))
        first_index = powers[0][lows[0] : lows[0] + self.window]
        return [power - min(first_index) for power in first_index], sorted(lookups, reverse=True)

    def _row_finder(self, code: Builder, key: Value, indexes: Vector) -> _RowFinder:
        """Wide limbs wait in the frame, where a byte load takes the place of a shift."""
        if code.limb_bits == 8:
            return lambda at: row_pointer(code, key, indexes[at.limb], at.low_bit, self.window)
        size = code.traits.limb_bytes
        masked = code.traits.barrel_shifter and self.window == 4
        if masked:
            low_nibbles = [code.and_(limb, code.fields(4)) for limb in indexes]
            indexes = [*low_nibbles, *map(code.xor, indexes, low_nibbles)]
        array = code.array("indexes", len(indexes) * size)
        code.store_limbs(array, indexes)

        def row_of(at: _Lookup) -> Value:
            byte, bit = divmod(at.low_bit, 8)
            if byte < 0 or bit + self.window > 8:
                return row_pointer(code, key, code.load(array, at.limb * size), at.low_bit, self.window)
            if masked:
                index = code.load(array, BLOCK_BYTES * (bit > 0) + at.limb * size + byte, size=1)
                return code.index(key, code.shift_left(index, _ROW_SHIFT - bit))
            return row_pointer(code, key, code.load(array, at.limb * size + byte, size=1), bit, self.window)

        return row_of


_RowFinder = Callable[[_Lookup], Value]


def row_pointer(code: Builder, table: Value, limb: Value, low_bit: int, window: int) -> Value:
    """The row that a window of a limb's bits selects."""
    mask = (1 << window) - 1
    if window + _ROW_SHIFT <= code.limb_bits and not (code.traits.barrel_shifter and low_bit >= 0):
        return code.index(table, code.and_(code.shift_left(limb, _ROW_SHIFT - low_bit), mask << _ROW_SHIFT))
    index = code.and_(code.shift_right(limb, low_bit), mask)
    if code.traits.barrel_shifter:
        return code.index(table, code.shift_left(index, _ROW_SHIFT))
    if code.traits.multiplier == "wide":
        return code.index(table, *code.multiply_wide(index, [constant(BLOCK_BYTES)])[0])
    turned = code.rotate_left(index, _ROW_SHIFT)
    high = code.and_(turned, BLOCK_BYTES - 1)
    return code.index(table, code.xor(turned, high), high)


def add_row(code: Builder, total: Vector, start: int, row: Value) -> list[Value]:
    size = code.traits.limb_bytes
    limbs = list(total)
    with code.phase("look up"):
        # A barrel shifter folds the round's shift into these XORs, and a limb's shift reads the one below.
        for i in range(BLOCK_BYTES // size)[:: -1 if code.traits.barrel_shifter else 1]:
            limbs[start + i] = code.xor(limbs[start + i], code.load(row, i * size))
    return limbs


def multiples(
    code: Builder,
    order: BitOrder,
    element: Vector,
    powers: Sequence[int],
    lay_out: Callable[[Vector], Vector] = lambda limbs: limbs,
) -> list[Vector]:
    """The element times each power of x, the least of which is 0."""
    rising = sorted(powers)
    steps = [higher - lower for lower, higher in pairwise(rising)]
    if len(set(steps)) == 1:

        def step(_: Vector, current: Vector) -> tuple[Vector, Vector]:
            return lay_out(current), times_power_of_x(code, order, current, steps[0])

        found = scan_rows(code, step, [()] * len(powers), element, unroll=False)[0]
    else:
        found = [in_frame(code, lay_out(element))]
        for power in steps:
            element = times_power_of_x(code, order, element, power)
            found.append(in_frame(code, lay_out(element)))
    return [found[rising.index(power)] for power in powers]


def fill_table(code: Builder, table: Value, basis: Sequence[Vector]) -> int:
    """Writes every sum of the basis: each of its rows doubles the table so far. Returns the size."""
    size = code.traits.limb_bytes
    code.store_limbs(table, [ZERO] * len(basis[0]))

    def double(row: Vector, carried: Vector) -> tuple[Vector, Vector]:
        def copy(pointers: Vector) -> Vector:
            for i, limb in enumerate(row):
                code.store(pointers[1], i * size, code.xor(code.load(pointers[0], i * size), limb))
            return [code.advance(pointer, BLOCK_BYTES) for pointer in pointers]

        turns = tuple(1 << bit for bit in range(len(basis)))
        return (), code.repeat_until(carried[0], copy, [table, carried[0]], turns)[1:]

    scan_rows(code, double, basis, [code.advance(table, BLOCK_BYTES)], unroll=False)
    return BLOCK_BYTES << len(basis)
