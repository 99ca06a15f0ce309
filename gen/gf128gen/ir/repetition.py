"""Runs one piece of code on many inputs: unrolled, in a loop, or as a subroutine."""

from collections.abc import Callable, Hashable, Sequence

from gf128gen.ir.builder import Builder
from gf128gen.ir.ops import Kind, Space, Value, Vector
from gf128gen.ir.vectors import joined, pieces, transposed

Step = Callable[[Vector, Vector], tuple[Vector, Vector]]
"""Maps one row and the carried values to the row's outputs and the next carried values."""


def in_frame(code: Builder, limbs: Vector) -> list[Value]:
    """The same limbs, read back from a frame array, where a loop can step through them."""
    array = code.array("limbs", len(limbs) * code.traits.limb_bytes)
    code.store_limbs(array, limbs)
    return code.load_limbs(array, len(limbs))


def map_rows(
    code: Builder, function: Callable[[Vector], Vector], rows: Sequence[Vector], *, unroll: bool
) -> list[Vector]:
    return scan_rows(code, lambda row, _: (function(row), ()), rows, (), unroll=unroll)[0]


def scan_rows(
    code: Builder, step: Step, rows: Sequence[Vector], carried: Vector, *, unroll: bool
) -> tuple[list[Vector], Vector]:
    """Applies `step` to each row in turn.

    A loop reads its rows where they already lie, if they were loaded at even strides.
    """
    if unroll or len(rows) == 1:
        results: list[Vector] = []
        for row in rows:
            outputs, carried = step(row, carried)
            results.append(outputs)
        return results, carried

    columns = _strided_columns(code, rows)
    starts: dict[tuple[Value, int], int] = {}
    for base, stride, offset, _ in columns:
        starts[base, stride] = min(offset, starts.get((base, stride), offset))
    output_array = code.array("results", 0)
    width = 0

    def turn(variables: Vector) -> Vector:
        nonlocal width
        cursors = dict(zip(starts, variables, strict=False))
        output, *state = variables[len(starts) :]
        row = [code.load(cursors[b, s], offset - starts[b, s], size) for b, s, offset, size in columns]
        outputs, next_state = step(row, state)
        code.store_limbs(output, outputs)
        width = len(outputs)
        moved = [code.advance(cursor, stride) for (_, stride), cursor in cursors.items()]
        return [*moved, code.advance(output, width * code.traits.limb_bytes), *next_state]

    first = [code.advance(base, offset) for (base, _), offset in starts.items()]
    finals = code.repeat(len(rows), turn, [*first, output_array, *carried])
    assert output_array.space
    output_array.space.frame_bytes = len(rows) * width * code.traits.limb_bytes
    limbs = code.load_limbs(output_array, len(rows) * width)
    return [*pieces(limbs, width)] if width else [[]] * len(rows), finals[len(starts) + 1 :]


_Column = tuple[Value, int, int, int]
"""A base pointer, a stride, the first offset and the size of each load."""


def _strided_columns(code: Builder, rows: Sequence[Vector]) -> list[_Column]:
    columns = transposed(rows)
    found = [_stride_of(column) for column in columns]
    loose = [column for column, place in zip(columns, found, strict=True) if place is None]
    stored = pieces(in_frame(code, joined(transposed(loose))), len(loose)) if loose else []
    moved = map(_stride_of, transposed(stored))
    return [place for known in found if (place := known or next(moved))]


def _stride_of(column: Vector) -> _Column | None:
    loads = [value.op for value in column if value.op and value.op.kind is Kind.LOAD]
    if len(loads) < len(column):
        return None
    if (space := loads[0].inputs[0].space) and space.reused:
        return None
    first, stride = loads[0], loads[1].amount - loads[0].amount
    expected = [(first.inputs, first.size, first.amount + i * stride) for i in range(len(loads))]
    if [(load.inputs, load.size, load.amount) for load in loads] != expected:
        return None
    return first.inputs[0], stride, first.amount, first.size


def call_shared(
    code: Builder,
    name: str,
    identity: Hashable,
    function: Callable[[Builder, Vector, Vector], tuple[Vector, Vector]],
    limbs: Vector,
    pointers: Vector,
) -> tuple[Vector, Vector]:
    """Calls a subroutine that maps limbs and pointers to limbs and pointers.

    Limbs that do not fit in registers pass through the frame.
    """
    room = code.traits.call_limbs

    def define(inner: Builder) -> Vector:
        inner_pointers = [inner.parameter(pointer.space) for pointer in pointers]
        inputs = [inner.parameter() for _ in limbs[:room]]
        inputs += inner.load_limbs(_mailbox(inner, "arguments", len(limbs) - room), len(limbs) - room)
        outputs, moved = function(inner, inputs, inner_pointers)
        inner.store_limbs(_mailbox(inner, "results", len(outputs) - room), outputs[room:])
        return [*moved, *outputs[:room]]

    callee = code.subroutine(name, identity, define)
    arguments, results = (callee.mailboxes[role] for role in ("arguments", "results"))
    code.store_limbs(code.address(arguments), limbs[room:])
    returned = code.call(callee, [*pointers, *limbs[:room]])
    overflow = code.load_limbs(code.address(results), results.frame_bytes // code.traits.limb_bytes)
    return [*returned[len(pointers) :], *overflow], returned[: len(pointers)]


def _mailbox(code: Builder, role: str, limbs: int) -> Value:
    space = Space(role, writable=True, reused=True, frame_bytes=max(limbs, 0) * code.traits.limb_bytes)
    code.body.mailboxes[role] = space
    return code.address(space)
