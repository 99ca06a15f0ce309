"""Drops each move into a register that already holds the same value."""

from collections.abc import Sequence

from gf128gen.machine.instruction import MOVE, PlacedLoop, PlacedNode, members


def drop_redundant_moves(nodes: Sequence[PlacedNode]) -> list[PlacedNode]:
    contents: dict[int, object] = {}
    kept = []
    for node in nodes:
        if isinstance(node, PlacedLoop):
            node.body = drop_redundant_moves(node.body)
            contents.clear()
        elif node.opcode is MOVE and len(node.registers) == 2:
            to, source = node.registers
            value = contents.setdefault(source, object())
            if contents.get(to) is value:
                continue
            contents[to] = value
        else:
            for register in members(node.written):
                contents.pop(register, None)
        kept.append(node)
    return kept
