"""Writes and proves constant-time GHASH kernels for microcontrollers."""
