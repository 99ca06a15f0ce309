"""The values that a symbolic run computes with, from single bits up to machine words.

Each module imports only from those before it: polynomial, bits, sums, solver, smt, facts, cases, normal,
columns, words, arithmetic, choice.
"""
