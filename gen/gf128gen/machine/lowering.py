"""From limb IR to instructions on virtual registers: all that the instruction sets have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from gf128gen.ir.ops import ZERO, Body, Kind, Op, Space, Value
from gf128gen.ir.passes import demanded_bits, use_counts
from gf128gen.machine.instruction import (
    ANY,
    FRESH,
    LOAD_CELL,
    RECALL,
    STORE_CELL,
    Cell,
    Instruction,
    Loop,
    Node,
    Opcode,
    Placed,
    Routine,
    Virtual,
    mask_of,
    written_by,
)

if TYPE_CHECKING:
    from gf128gen.machine.backend import Backend

Pointer = tuple[Virtual, ...]


class Cursor(NamedTuple):
    """The registers that stand for a pointer just now, and how far post-increments have moved them."""

    registers: Pointer
    offset: int = 0


class Chain(NamedTuple):
    """The opcodes that shift the first limb of a number by one bit, and each further limb."""

    first: Opcode
    further: Opcode


class Lowering(ABC):
    pointer_width: ClassVar[int] = 1
    left: ClassVar[Chain]
    right: ClassVar[Chain]
    carry_mask: ClassVar[Opcode]
    count_down: ClassVar[Opcode]
    most_conditional: ClassVar[int]
    """How many limbs one branch or IT block covers."""

    def __init__(self, backend: Backend, body: Body, callees: Mapping[Body, Routine]) -> None:
        self.backend, self.traits, self.body, self.callees = backend, backend.traits, body, callees
        self.uses = use_counts(body)
        self.demanded = demanded_bits(body, self.traits)
        self.code: list[Node] = []
        self.phase = "set up"
        self.limbs: dict[Value, Virtual] = {}
        self.cursors: dict[Value, Cursor] = {}
        self.accesses: dict[Value, list[Op]] = {}
        """For each pointer, the loads, stores and advances of this block that are still to come."""
        self.following: Op | None = None
        self._constants: dict[int, Virtual] = {}

    def run(self) -> list[Node]:
        body, backend = self.body, self.backend
        parameters = [register for value in body.parameters for register in self._define(value)]
        allowed = [ANY] * len(parameters)
        if body.public:
            allowed = [1 << register for argument in backend.arguments for register in argument]
        link = []
        if not body.public and backend.link_register is not None:
            link, allowed = [Virtual()], [*allowed, 1 << backend.link_register]
        entry = Opcode("enter", tuple(allowed[: len(parameters) + len(link)]))
        self.code.append(Instruction(entry, (*parameters, *link), (), self.phase))
        self.block(body.ops)
        results = [*self._all_registers(body.results), *link]
        anywhere = (ANY,) * len(results)
        self.emit(Opcode("return", anywhere, anywhere, tied=len(results)), *results)
        return self.code

    def block(self, ops: Sequence[Op]) -> None:
        self.accesses = defaultdict(list)
        for op in ops:
            if op.kind in (Kind.LOAD, Kind.STORE, Kind.ADVANCE):
                self.accesses[op.inputs[0]].append(op)
        for op, self.following in zip(ops, [*ops[1:], None], strict=False):
            self.phase = op.phase
            if not self.defers(op):
                self.lower(op)

    def defers(self, op: Op) -> bool:
        """Whether an operation waits for its users, which may absorb it."""
        return op.kind in (Kind.ADDRESS, Kind.ADVANCE)

    def lower(self, op: Op) -> None:
        handler: Callable[[Op], Virtual | Sequence[Virtual] | None] = getattr(self, f"lower_{op.kind}")
        results = handler(op)
        if results is None:
            return
        registers = [results] if isinstance(results, Virtual) else list(results)
        for output in op.outputs:
            width = self.pointer_width if output.space else 1
            self._bind(output, registers[:width])
            del registers[:width]

    # Operands

    def emit(
        self, opcode: Opcode, *inputs: Virtual, detail: Any = None, space: Space | None = None
    ) -> tuple[Virtual, ...]:
        outputs = tuple(Virtual() for _ in opcode.outputs)
        self.code.append(Instruction(opcode, outputs, inputs, self.phase, detail, space))
        return outputs

    def compute(self, opcode: Opcode, *inputs: Virtual, detail: Any = None) -> Virtual:
        return self.emit(opcode, *inputs, detail=detail)[0]

    def repeated(self, opcode: Opcode, limb: Virtual, times: int) -> Virtual:
        for _ in range(times):
            limb = self.compute(opcode, limb)
        return limb

    def constant(self, number: int) -> Virtual:
        number &= self.traits.ones
        return self._constants.setdefault(number, Virtual(number))

    def limb(self, value: Value) -> Virtual:
        if value.constant is not None:
            return self.constant(value.constant)
        if value not in self.limbs:
            assert value.op, "a value is used outside the body that defines it"
            self.lower(value.op)
        return self.limbs[value]

    def pointer(self, value: Value) -> Pointer:
        base, offset = value, 0
        if value.op and value.op.kind is Kind.ADVANCE:
            base, offset = value.op.inputs[0], value.op.amount
        if cell := self.cell(base, offset):
            return self.address_of(cell)
        registers, at = self.cursors[base]
        return self.add_to_pointer(registers, offset - at) if offset != at else registers

    def table(self, value: Value) -> Pointer:
        """A pointer that is about to be indexed, and so is worth keeping."""
        if value not in self.cursors and self.cell(value, 0):
            self.cursors[value] = Cursor(self.pointer(value))
        return self.cursors[value].registers if self.cell(value, 0) else self.pointer(value)

    def cell(self, base: Value, offset: int) -> Cell | None:
        """Where an access lies, if the frame pointer reaches it."""
        if base.op and base.op.kind is Kind.ADDRESS and base.space and not base.space.contents:
            return Cell(base.space, offset)
        return None

    def take_access(self, op: Op) -> list[Op]:
        """The accesses through the same pointer that come after this one."""
        later = self.accesses[op.inputs[0]]
        later.remove(op)
        return later

    def move_cursor(self, base: Value, offset: int) -> Pointer:
        registers, at = self.cursors[base]
        if offset != at:
            self.cursors[base] = Cursor(self.add_to_pointer(registers, offset - at), offset)
        return self.cursors[base].registers

    # Operations

    def lower_load(self, op: Op) -> Virtual:
        cell = self.cell(op.inputs[0], op.amount)
        if cell and op.size == self.traits.limb_bytes:
            return self.emit(LOAD_CELL if cell.space.reused else RECALL, detail=cell, space=cell.space)[0]
        return self.load(op, cell)

    def lower_store(self, op: Op) -> None:
        cell, limb = self.cell(op.inputs[0], op.amount), self.limb(op.inputs[1])
        if cell and op.size == self.traits.limb_bytes:
            self.emit(STORE_CELL, limb, detail=cell, space=cell.space)
        else:
            self.store(op, cell, limb)

    def lower_chain_left(self, op: Op) -> list[Virtual]:
        return self._chain(op, self.left, range(len(op.inputs)))

    def lower_chain_right(self, op: Op) -> list[Virtual]:
        return self._chain(op, self.right, range(len(op.inputs))[::-1])

    def _chain(self, op: Op, chain: Chain, order: range) -> list[Virtual]:
        limbs = [self.limb(value) for value in op.inputs]
        has_mask = len(op.outputs) > len(limbs)
        while not has_mask and len(order) > 1 and not self.uses[op.outputs[order[-1]]]:
            order = order[:-1]
        for i in order:
            limbs[i] = self.compute(chain.first if i == order[0] else chain.further, limbs[i])
        return [*limbs, self.compute(self.carry_mask)] if has_mask else limbs

    def lower_xor_if(self, op: Op) -> list[Virtual]:
        selector, addends = self.limb(op.inputs[0]), op.inputs[1 + len(op.outputs) :]
        limbs = [self.limb(value) for value in op.inputs[1 : 1 + len(op.outputs)]]
        changed = [i for i, addend in enumerate(addends) if addend is not ZERO and self.uses[op.outputs[i]]]
        for start in range(0, len(changed), self.most_conditional):
            group = changed[start : start + self.most_conditional]
            sums = self.xor_if(op, selector, [limbs[i] for i in group], [addends[i] for i in group])
            for i, limb in zip(group, sums, strict=True):
                limbs[i] = limb
        return limbs

    def lower_call(self, op: Op) -> Sequence[Virtual]:
        assert op.body
        callee, arguments = self.callees[op.body], self._all_registers(op.inputs)
        backend, link = self.backend, self.backend.link_register
        if callee.public:
            outputs, inputs = [], [register for argument in backend.arguments for register in argument]
            clobbers = mask_of(backend.registers) & ~backend.callee_saved
        else:
            entry, *steps, last = callee.placed
            assert isinstance(entry, Placed) and isinstance(last, Placed)
            outputs, inputs = last.registers[: None if link is None else -1], entry.registers
            clobbers = written_by(steps)
        opcode = Opcode(
            "call",
            tuple(1 << register for register in outputs),
            tuple(1 << register for register in inputs[: len(arguments)]),
            clobbers=clobbers | (0 if link is None else 1 << link),
            loads=True,
            stores=True,
        )
        return self.emit(opcode, *arguments, detail=callee)

    def lower_loop(self, op: Op) -> Sequence[Virtual]:
        assert op.body
        initial = self._all_registers(op.inputs[: len(op.outputs)])
        end = self.pointer(op.end) if op.end else None
        count = [] if end else self._all_registers([op.count]) if op.count else [self.constant(op.turns[0])]
        outer = self.code, self.limbs, self.cursors, self.accesses
        self.code, self.limbs, self.cursors = [], dict(self.limbs), dict(self.cursors)
        parameters = [register for value in op.body.parameters for register in self._define(value)]
        self.block(op.body.ops)
        self.phase = "loop"
        results = [
            result if result.constant is None else self.compute(FRESH, result)
            for result in self._all_registers(op.body.results)
        ]
        if end:
            self.compare(tuple(results[: len(end)]), end)
        else:
            counter = tuple(Virtual() for _ in count)
            initial, parameters = [*initial, *count], [*parameters, *counter]
            results += (
                self.add_to_pointer(counter, -1) if len(count) > 1 else self.emit(self.count_down, *counter)
            )
        outputs = tuple(Virtual() for _ in results)
        loop = Loop(outputs, tuple(initial), op.phase, tuple(parameters), self.code, tuple(results), op.turns)
        self.code, self.limbs, self.cursors, self.accesses = outer
        self.code.append(loop)
        return outputs

    # What each instruction set supplies, besides a `lower_` method for each other kind of operation

    @abstractmethod
    def load(self, op: Op, cell: Cell | None) -> Virtual: ...

    @abstractmethod
    def store(self, op: Op, cell: Cell | None, limb: Virtual) -> None: ...

    @abstractmethod
    def address_of(self, cell: Cell) -> Pointer: ...

    @abstractmethod
    def add_to_pointer(self, pointer: Pointer, offset: int) -> Pointer:
        """Where a pointer is several limbs, subtracting one sets the zero flag for the whole."""

    @abstractmethod
    def compare(self, first: Pointer, second: Pointer) -> None:
        """Sets the zero flag if the two are equal."""

    @abstractmethod
    def xor_if(
        self, op: Op, selector: Virtual, targets: Sequence[Virtual], addends: Sequence[Value]
    ) -> Sequence[Virtual]: ...

    def _all_registers(self, values: Sequence[Value]) -> list[Virtual]:
        return [r for value in values for r in (self.pointer(value) if value.space else [self.limb(value)])]

    def _define(self, value: Value) -> list[Virtual]:
        registers = [Virtual() for _ in range(self.pointer_width if value.space else 1)]
        self._bind(value, registers)
        return registers

    def _bind(self, value: Value, registers: Sequence[Virtual]) -> None:
        if value.space:
            self.cursors[value] = Cursor(tuple(registers))
        else:
            self.limbs[value] = registers[0]


def run_length(offset: int, later: Sequence[Op]) -> int:
    """How many of the accesses follow on from `offset` without a gap."""
    count = 0
    for op in later:
        if op.amount != offset:
            break
        count, offset = count + 1, offset + op.size
    return count
