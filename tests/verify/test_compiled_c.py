"""Plain C with loops, as the real compilers translate it."""

import pytest
from sim_fixtures import CHIPS
from verify.proving import KERNELS, not_proved, subject_of


@pytest.mark.parametrize("level", ["-Os", "-O2"])
@pytest.mark.parametrize("isa", CHIPS)
def test_a_bit_serial_multiply_is_proved(isa, level):
    subject = subject_of(KERNELS / "bit_serial_bytes.c", isa, flags=[level])
    proof = subject.prove()
    assert proof.proved, proof
    assert not proof.secret_addresses and not proof.secret_branches
    assert subject.compiler.endswith(level)


@pytest.mark.parametrize("isa", ["avr", "thumb"])
def test_it_is_proved_on_words_too(isa):
    assert subject_of(KERNELS / "bit_serial_words.c", isa).prove().proved


def test_a_mask_that_the_compiler_turns_into_a_branch_is_found_by_its_line():
    source = KERNELS / "bit_serial_words.c"
    proof = subject_of(source, "msp430").prove()
    if proof.proved:
        pytest.skip("this clang keeps the mask")
    assert not_proved(proof) == {"leakage": "refuted"}
    name, line = proof.claims["leakage"].location.source.split(":")
    assert name == source.name
    assert "wanted" in source.read_text().splitlines()[int(line) - 1]


def test_multiplies_with_holes_are_proved_by_lemmas():
    proof = subject_of(KERNELS / "holes.c").prove()
    assert proof.proved, proof
    assert proof.to_json()["lemmas"]["hole"] > 0
