"""Made-up results, for the code that ranks and writes them."""

import shlex

from gf128gen.explore.pareto import mark_front
from gf128gen.explore.results import Exploration, Failure, Point


def point(name, cycles=1000, flash=1000, key=16, stack=40, **changes):
    values = {
        "name": name,
        "command": shlex.join(["gf128gen", "generate", "--mcu", "atmega328p", "--design", name]),
        "leakage": "timing",
        "cycles_per_block": cycles,
        "flash_bytes": flash,
        "key_bytes": key,
        "stack_bytes": stack,
    }
    return Point(**values | changes)


FAST = point(
    "Design(Comb(window=8))", 1100, 6000, 4096, proof="proved", profile={"loads": 300, "leaves": 800}
)
SMALL = point("Design(Masks())", 9000, 240, 16, proof="proved", setkey_cycles=80, mul_cycles=9100)
BEATEN = point("Design(Karatsuba(Masks(), levels=2))", 12000, 900, 64)
PAPER = point("sovyn-ct", 15000, 3000, 300, paper=True)


def exploration(designs=(SMALL, BEATEN, PAPER, FAST), **changes):
    values = {
        "mcu": "atmega328p",
        "leakage": "timing",
        "command": "gf128gen explore --mcu atmega328p --leakage timing",
        "cycles_are_modelled": False,
        "designs": mark_front(designs),
        "failures": (Failure("Design(Packed(spacing=2))", "the holes are too narrow\nfor the carries"),),
    }
    return Exploration(**values | changes)
