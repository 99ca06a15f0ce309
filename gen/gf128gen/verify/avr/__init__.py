"""The 8-bit AVR, after Microchip's AVR instruction set manual, with avr-gcc's calling convention."""

from gf128gen.verify.avr.encodings import DecodingAvr as CPU  # noqa: N814

__all__ = ["CPU"]
