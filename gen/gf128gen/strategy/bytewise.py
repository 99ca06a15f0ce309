"""The smallest code: loops over bytes that stay in memory."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gf128gen.field import BLOCK_BYTES
from gf128gen.ir.builder import Builder
from gf128gen.ir.ops import ZERO, Body, Space, Value, Vector
from gf128gen.strategy.algebra import reduction_taps
from gf128gen.strategy.method import Method

if TYPE_CHECKING:
    from gf128gen.strategy.design import Design


@dataclass(frozen=True, repr=False)
class Bytewise(Method):
    """Horner's rule by x under masks, a byte at a time. The key is H, and `gf128_ghash` calls `gf128_mul`."""

    def setkey(self, design: Design, code: Builder, key: Value, h: Value) -> int:
        with code.phase("copy"):
            _for_each_byte(code, lambda to, source: _put(code, to, _get(code, source)), key, h)
        return BLOCK_BYTES

    def ghash(self, design: Design, code: Builder, y: Value, key: Value, data: Value, blocks: Value) -> None:
        def add(state: Value, block: Value) -> None:
            _put(code, state, code.xor(_get(code, state), _get(code, block)))

        def one_block(block: Vector) -> Vector:
            with code.phase("absorb"):
                following = _for_each_byte(code, add, y, *block)[1:]
            with code.phase("multiply"):
                code.call(Body("gf128_mul", public=True), [y, y, key])
            return following

        code.repeat_for(blocks, one_block, [data])

    def mul(self, design: Design, code: Builder, out: Value, a: Value, b: Value) -> None:
        total = code.address(
            Space("total", writable=True, reused=True, frame_bytes=BLOCK_BYTES, left_zero=True)
        )
        tail = sum(0x80 >> tap for tap in reduction_taps())

        def one_bit(multiplier: Vector) -> Vector:
            rest, mask = code.shift_out(multiplier, left=False)
            _, overflow = code.shift_out([code.load(total, BLOCK_BYTES - 1, size=1)], left=False)

            def one_byte(variables: Vector) -> Vector:
                own, addend, carry = variables
                added = code.xor(carry, code.and_(_get(code, addend), mask))
                (shifted,), low_bit = code.shift_out([_get(code, own)], left=False)
                _put(code, own, code.xor(shifted, added))
                return [code.advance(own, 1), code.advance(addend, 1), code.and_(low_bit, 0x80)]

            code.repeat(BLOCK_BYTES, one_byte, [total, b, code.and_(overflow, tail)])
            return rest

        def eight_bits(end: Vector) -> Vector:
            code.repeat(8, one_bit, [code.load(end[0], -1, size=1)])
            return [code.advance(end[0], -1)]

        def hand_over(to: Value, own: Value) -> None:
            _put(code, to, _get(code, own))
            _put(code, own, ZERO)

        with code.phase("clear"):
            _for_each_byte(code, lambda own: _put(code, own, ZERO), total)
        with code.phase("multiply"):
            code.repeat(BLOCK_BYTES, eight_bits, [code.advance(a, BLOCK_BYTES)])
        with code.phase("write and wipe"):
            _for_each_byte(code, hand_over, out, total)


def _for_each_byte(code: Builder, action: Callable[..., None], *blocks: Value) -> Vector:
    """Steps through blocks side by side, and returns their ends."""

    def turn(pointers: Vector) -> Vector:
        action(*pointers)
        return [code.advance(pointer, 1) for pointer in pointers]

    return code.repeat(BLOCK_BYTES, turn, blocks)


def _get(code: Builder, pointer: Value) -> Value:
    return code.load(pointer, 0, size=1)


def _put(code: Builder, pointer: Value, byte: Value) -> None:
    code.store(pointer, 0, byte, size=1)
