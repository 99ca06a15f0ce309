"""What the prover shows of AES-GCM beyond GHASH: all of AES, and the class and the memory of the mode."""

from gf128gen.verify.gcm.aes import AesShape, prove_aes
from gf128gen.verify.gcm.folder import prove_gcm

__all__ = ["AesShape", "prove_aes", "prove_gcm"]
