"""The prover. It works from machine code, and shares only the field and the targets with the generator.

docs/verifying.md shows its use, and proofs/README.md what a proof covers and trusts.
"""

from gf128gen.verify.image import Image
from gf128gen.verify.proof import Claim, Counterexample, Proof
from gf128gen.verify.prover import prove, prove_kernel
from gf128gen.verify.routine import Routine, Signature

__all__ = ["Claim", "Counterexample", "Image", "Proof", "Routine", "Signature", "prove", "prove_kernel"]
