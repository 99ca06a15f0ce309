"""The checks of `gf128gen test`.

Each takes a kernel, and returns a few words on what it saw, or raises KernelError.
"""
