"""The value of a symbolic bit, sum or word, straight from its definition."""

from functools import cache

from gf128gen.verify.algebra.bits import And, Opaque, Unknown
from gf128gen.verify.algebra.polynomial import FIRST_COLUMN, ROW
from gf128gen.verify.algebra.sums import Digit, Floor, Sum, Symbol
from gf128gen.verify.algebra.words import Slice


class UnknownError(Exception):
    """The value depends on a bit that the prover has given up."""


class Assignment:
    """Values for all variables and symbols. A dense one sets most variables, which fills holes."""

    def __init__(self, random, dense=False):
        def some_bits(count):
            draws = [random.getrandbits(count) for _ in range(4 if dense else 1)]
            return draws[0] | draws[-1] | draws[len(draws) // 2] | 1

        self._monomials = (some_bits(FIRST_COLUMN.bit_length()) & FIRST_COLUMN) * some_bits(ROW)
        self._random = random
        self.of = cache(self._of)

    def word(self, word):
        if isinstance(word, Slice):
            return self.of(word.total) >> word.shift & (1 << word.width) - 1
        if isinstance(word, tuple):
            return sum(self.of(bit) << position for position, bit in enumerate(word))
        return word

    def _of(self, node):
        match node:
            case int():
                return (node & self._monomials).bit_count() & 1
            case Opaque():
                return sum(map(self.of, node.gates), self.of(node.polynomial)) & 1
            case And():
                return self.of(node.left) & self.of(node.right)
            case Digit():
                quotient = self.of(node.total) >> node.position
                assert quotient in (0, 1) or not node.is_top
                return quotient & 1
            case Sum():
                return node.constant + sum(weight * self.of(atom) for atom, weight in node.terms.items())
            case Floor():
                return self.of(node.inner) >> node.shift
            case Symbol():
                return self._random.choice(
                    [node.least, node.most, self._random.randint(node.least, node.most)]
                )
            case Unknown():
                raise UnknownError
