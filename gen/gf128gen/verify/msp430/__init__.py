"""The 16-bit MSP430 CPU and its multiplier, after TI's SLAU144, with the EABI's calling convention."""

from gf128gen.verify.msp430.encodings import DecodingMsp430 as CPU  # noqa: N814

__all__ = ["CPU"]
