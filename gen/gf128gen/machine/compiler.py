"""The passes, in order: from a function in limb IR to its statements."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gf128gen.errors import DesignError
from gf128gen.ir.ops import Body, Kind
from gf128gen.ir.passes import tidy
from gf128gen.machine.allocation import allocate
from gf128gen.machine.assembler import Function, assemble
from gf128gen.machine.backend import Backend
from gf128gen.machine.frame import Frame
from gf128gen.machine.instruction import Node, PlacedNode, Routine
from gf128gen.machine.recolouring import recolour
from gf128gen.machine.statement import OutOfReachError

Scheduler = Callable[[list[Node]], list[Node]]


@dataclass(frozen=True)
class Compiled:
    """A function at every stage."""

    body: Body
    routines: Sequence[Routine]
    function: Function


def compile_function(body: Body, backend: Backend, schedule: Scheduler = list) -> Compiled:
    tidy(body)
    bodies = [*body.subroutines(), body]
    depths = _call_depths(bodies)
    routines: dict[Body, Routine] = {}
    for callee in bodies:
        guard = callee.parameters.index(callee.guard) if callee.guard else None
        routine = Routine(callee.name, callee.public, depths[callee], guard)
        routine.nodes = schedule(backend.lowering(backend, callee, routines).run())
        routine.placed = _place(routine.nodes, backend, backend.registers)
        routines[callee] = routine
    callers_first = list(routines.values())[::-1]

    wipe, frame = Frame.of(callers_first, backend.traits.limb_bytes).wipe(backend.traits)
    wipe.public = True
    tidy(wipe)
    scratch = [register for register in backend.registers if not backend.callee_saved >> register & 1]
    wiping = _place(backend.lowering(backend, wipe, {}).run(), backend, scratch)[1:-1]

    spaces = (op.output.space for part in bodies for op in part.walk() if op.kind is Kind.ADDRESS)
    tables = [space for space in dict.fromkeys(spaces) if space and space.contents]
    try:
        return Compiled(body, callers_first, assemble(backend, callers_first, frame, wiping, tables))
    except OutOfReachError:
        raise DesignError(
            f"{body.name} is too long for the jumps of {backend.target.name}. Put a Subroutine or a loop in it."
        ) from None


def _place(nodes: Sequence[Node], backend: Backend, usable: Sequence[int]) -> list[PlacedNode]:
    return backend.polish(recolour(allocate(nodes, backend, usable), backend, usable))


def _call_depths(callees_first: Sequence[Body]) -> dict[Body, int]:
    depths = {callees_first[-1]: 0}
    for body in reversed(callees_first):
        depths |= {op.body: depths[body] + 1 for op in body.walk() if op.kind is Kind.CALL and op.body}
    return depths
