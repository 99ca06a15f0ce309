"""The published designs, in the DSL. docs/papers.md sets our counts beside theirs."""

from collections.abc import Mapping
from dataclasses import dataclass

from gf128gen.strategy.language import (
    BitSerial,
    Conditional,
    Design,
    Karatsuba,
    Masks,
    Packed,
    Reversed,
    Subroutine,
)


@dataclass(frozen=True)
class Paper:
    summary: str
    designs: Mapping[int, Design]
    """By the width of a limb in bits."""


_WIDTHS = (8, 16, 32)

PAPERS = {
    "sovyn-nct": Paper(
        "Sovyn, Khoma and Podpora: shift and add, behind a branch",
        dict.fromkeys(_WIDTHS, Design(BitSerial(masked=False))),
    ),
    "sovyn-ct": Paper(
        "Sovyn, Khoma and Podpora: shift and add, under a mask",
        dict.fromkeys(_WIDTHS, Design(BitSerial())),
    ),
    "sovyn-ctp": Paper(
        "Sovyn, Khoma and Podpora: Karatsuba down to one limb, then MUL with holes, masks or IT blocks",
        {
            8: Design(
                Karatsuba(Subroutine(Karatsuba(Packed(8, 2, peel=2), levels=2)), levels=2),
                bit_order=Reversed(),
            ),
            16: Design(Karatsuba(Subroutine(Masks()), levels=3), bit_order=Reversed()),
            32: Design(Karatsuba(Subroutine(Conditional()), levels=2), bit_order=Reversed()),
        },
    ),
    "page": Paper(
        "PAGE: Karatsuba with the key's sums ready, over a balanced 32-bit block comb",
        {8: Design(Karatsuba(Subroutine(Conditional()), levels=2, precompute_key=True))},
    ),
}
