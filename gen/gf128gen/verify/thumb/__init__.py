"""Thumb-2, after the Armv7-M Architecture Reference Manual, with the AAPCS as calling convention."""

from gf128gen.verify.thumb.encodings import DecodingThumb as CPU  # noqa: N814

__all__ = ["CPU"]
