"""Does report.json tell the truth?"""

from gf128gen.sim.kernel import Kernel
from gf128gen.sim.simulator import KernelError

_TOLERANCE = 0.02
_CLOSE = ("cycles_per_block", "one_block_call", "mul_cycles", "setkey_cycles", "flash_bytes")
_EXACT = ("key_bytes", "key_alignment")


def report_agrees(kernel: Kernel) -> str:
    report, costs = kernel.report, kernel.costs
    wrong = [
        f"{name} is {getattr(costs, name):,}, and the report says {getattr(report, name):,}"
        for name in (*_CLOSE, *_EXACT, "stack_bytes")
        if not _agrees(name, getattr(report, name), getattr(costs, name))
    ]
    if wrong:
        raise KernelError("; ".join(wrong))
    if report.lang == "c":
        return "the key's size and alignment are as reported"
    return f"cycles and flash within {_TOLERANCE:.0%}, the key exactly, and the stack no deeper"


def _agrees(name: str, reported: int | None, measured: int) -> bool:
    if reported is None:
        return True
    if name in _CLOSE:
        return abs(reported - measured) <= _TOLERANCE * measured
    return reported == measured if name in _EXACT else measured <= reported
