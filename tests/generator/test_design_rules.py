"""Each rule of the DSL is named when it is broken."""

from dataclasses import FrozenInstanceError, dataclass

import pytest

import gf128gen as gf
from gf128gen.generator.naming import parse_design
from gf128gen.strategy.algebra import reduction_taps


def test_the_example_of_the_manual_is_proved():
    design = gf.Design(
        multiply=gf.Karatsuba(gf.Karatsuba(gf.Packed(bits=32, spacing=4)), precompute_key=True),
        reduce=gf.ShiftXor(),
        bit_order=gf.Reflected(),
    )
    kernel = gf.generate(design, mcu="stm32f103c8")
    assert kernel.proof.proved
    assert sum(kernel.profile.values()) == kernel.cycles_per_block
    assert gf.compare(kernel.subject, gf.generate("sovyn-ct", mcu="cortex-m3").subject).verdict == "proved"


def test_designs_are_values():
    design = gf.Design(gf.Karatsuba(gf.Masks()))
    assert len({design, gf.Design(gf.Karatsuba(gf.Masks(), levels=1))}) == 1
    with pytest.raises(FrozenInstanceError):
        design.multiply = gf.Masks()


def test_the_reduction_follows_from_the_polynomial():
    assert reduction_taps() == (0, 1, 2, 7)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Packed(8, 2)", "0x55 times 0x55 carries into the next column"),
        ("Packed(32, 3)", "holes too narrow"),
        ("Packed(12, 3)", "`bits` is one of 4, 8, 16, 32"),
        ("Karatsuba(Masks(), levels=True)", "`levels` is one of"),
        ("Karatsuba(Table())", "Pass a split or a leaf"),
        ("Design(Toeplitz())", "is a form"),
        ("Design(Table(), form=Toeplitz())", "has no Toeplitz form"),
        ("Design(Masks(), form=Toeplitz(), reduce=Interleaved())", "needs no reduction"),
        ("Design(Masks(), form=Toeplitz(omit=1))", "only with share_key=True"),
        ("Design(Bytewise(), mul=Design(Masks()))", "leave `mul` out"),
        ("Table(5, teeth=2)", "needs a window of 2, 4 or 8"),
        ("Subroutine(" * 70 + "Masks()" + ")" * 70, "at most 64 parts"),
    ],
    ids=lambda text: text[:40],
)
def test_a_rule_of_every_core(text, rule):
    with pytest.raises(gf.DesignError, match=rule):
        parse_design(text)


@pytest.mark.parametrize(
    ("mcu", "text", "rule"),
    [
        ("attiny85", "Packed(8, 3)", "this chip lacks"),
        ("avr", "Packed(16, 3)", "takes 8 or 4 bits, not 16"),
        ("cortex-m3", "Karatsuba(Masks(), levels=3)", "Use fewer levels"),
        ("cortex-m3", "Schoolbook(Masks(), ways=3)", "into 3 equal pieces"),
        ("cortex-m3", "Karatsuba(Karatsuba(Masks(), precompute_key=True))", "every split around it"),
        ("cortex-m3", "And()", "belongs inside Lanes"),
        ("cortex-m3", "Lanes(Taps(), And())", "needs form=Toeplitz"),
        ("cortex-m3", "Design(Lanes(Ring(), And()), form=Toeplitz())", "for 8-bit limbs"),
        ("cortex-m3", "Design(Lanes(Taps(), Masks()), form=Toeplitz())", "must be And"),
        ("cortex-m3", "BytePlanes()", "needs 16-bit limbs"),
        ("cortex-m3", "Design(Table(8), mul=Design(Table(8)))", "would need a frame of"),
        ("avr-8k", "Karatsuba(Masks(), levels=4)", "too long for the jumps"),
    ],
)
def test_a_rule_of_one_core(mcu, text, rule):
    with pytest.raises(gf.DesignError, match=rule):
        gf.generate(text, mcu=mcu)


def test_a_split_whose_identity_fails_is_refused():
    @dataclass(frozen=True)
    class Hasty(gf.Karatsuba):
        def matrices(self):
            return ((0,), (1,), (0, 1)), ((0,), (2,), (1,))

    with pytest.raises(gf.DesignError, match="do not multiply two polynomials"):
        gf.generate(gf.Design(Hasty(gf.Masks())), mcu="cortex-m3")
