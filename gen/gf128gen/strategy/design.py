"""A design, and the three functions of the C API that follow from it."""

from __future__ import annotations

from dataclasses import dataclass

from gf128gen.errors import DesignError
from gf128gen.field import BLOCK_BYTES
from gf128gen.ir.builder import Builder
from gf128gen.ir.ops import Body, Space, Traits, Value, Vector
from gf128gen.strategy.base import Method, Part, Strategy
from gf128gen.strategy.bit_order import BitOrder, Reflected
from gf128gen.strategy.forms import Form, Polynomial, Toeplitz
from gf128gen.strategy.reduction import Reduction, ShiftXor

MAX_PARTS = 64


@dataclass(frozen=True, repr=False)
class Design(Part):
    """How to multiply. `gf128_setkey` is derived from it."""

    leading = 1
    multiply: Strategy | Method
    form: Form = Polynomial()
    reduce: Reduction = ShiftXor()
    bit_order: BitOrder = Reflected()
    mul: Design | None = None
    """The design of `gf128_mul`, which cannot spread the cost of a key over many blocks. Left out,
    `generate` picks the fastest that the budgets leave room for."""

    def __post_init__(self) -> None:
        self.require_type("multiply", (Strategy, Method), "a split, a leaf or a table, such as Masks()")
        self.require_type("form", Form, "Polynomial() or Toeplitz()")
        self.require_type("reduce", Reduction, "ShiftXor() or Interleaved()")
        self.require_type("bit_order", BitOrder, "Reflected() or Reversed()")
        self.require_type("mul", (Design, type(None)), "a Design, or nothing")
        if isinstance(self.multiply, Form):
            raise DesignError(f"{self.multiply} is a form: pass it as `form`, beside a split or a leaf.")
        if isinstance(self.form, Toeplitz):
            if isinstance(self.multiply, Method):
                raise DesignError(f"{self.multiply} reduces as it multiplies, so it has no Toeplitz form.")
            if self.reduce != ShiftXor():
                raise DesignError("the Toeplitz form needs no reduction: leave `reduce` out.")
        if self.mul and self.mul.mul:
            raise DesignError("the design of `mul` cannot have a `mul` of its own.")
        if any(i == MAX_PARTS for i, _ in enumerate(self.parts())):
            raise DesignError(f"a design has at most {MAX_PARTS} parts. Use `levels` to repeat a split.")

    @property
    def method(self) -> Method:
        return self.multiply if isinstance(self.multiply, Method) else self.form

    @property
    def strategy(self) -> Strategy:
        assert isinstance(self.multiply, Strategy)
        return self.multiply


def write_setkey(design: Design, traits: Traits) -> tuple[Body, int]:
    """The function, and the size of the key that it writes."""
    code = _function(traits, "gf128_setkey")
    key, h = code.parameter(Space("key", writable=True)), _bytes(code, "h")
    size = _prepare(design, code, key, h)
    return code.body, size


def write_ghash(design: Design, traits: Traits) -> Body:
    code = _function(traits, "gf128_ghash")
    y, key, data = _bytes(code, "y", writable=True), code.parameter(Space("key")), _bytes(code, "data")
    code.body.guard = blocks = code.parameter(Space("blocks"))
    layout = design.method.layout(design, traits)

    def one_block(variables: Vector) -> Vector:
        block, *state = variables
        with code.phase("loop"):
            product = design.method.absorb(design, code, key, state, block)
            return [code.advance(block, BLOCK_BYTES), *product]

    end = code.skip_blocks(data, blocks)
    with code.phase("read"):
        first = layout.read(code, y)
    with code.phase("loop"):
        _, *state = code.repeat_until(end, one_block, [data, *first])
    with code.phase("write"):
        layout.write(code, y, state)
    return code.body


def write_mul(design: Design, traits: Traits) -> Body:
    """Makes a key for `b` in the frame, and multiplies once."""
    code = _function(traits, "gf128_mul")
    out, a, b = _bytes(code, "out", writable=True), _bytes(code, "a"), _bytes(code, "b")
    key = Space("key", writable=True)
    key.frame_bytes = _prepare(design, code, code.address(key), b)
    layout = design.method.layout(design, traits)
    with code.phase("read"):
        state = layout.read(code, a)
    product = design.method.multiply(design, code, code.address(key), state)
    with code.phase("write"):
        layout.write(code, out, product)
    return code.body


def _function(traits: Traits, name: str) -> Builder:
    code = Builder(traits, name)
    code.body.public = True
    return code


def _bytes(code: Builder, name: str, *, writable: bool = False) -> Value:
    return code.parameter(Space(name, writable, aligned=False))


def _prepare(design: Design, code: Builder, key: Value, h: Value) -> int:
    with code.phase("read"):
        limbs = design.bit_order.layout(code.traits).read(code, h)
    with code.phase("expand key"):
        return design.method.prepare(design, code, key, limbs)
