"""The digits of a sum of bits: why an integer multiplication with holes is a carry-less one.

Write the addends in columns, as on paper. Where the columns below cannot carry into a column even when
all their bits are 1, its digit is the XOR of its bits. Z3 confirms this once for each shape of columns.
"""

from functools import cache

from gf128gen.verify.algebra import solver
from gf128gen.verify.algebra.bits import Bit, Opaque, parity
from gf128gen.verify.algebra.polynomial import ones
from gf128gen.verify.algebra.smt import apply
from gf128gen.verify.algebra.solver import Lemma
from gf128gen.verify.algebra.sums import Digit, Sum


def digits(total: Sum, first: int, count: int) -> list[Bit]:
    """Digits `first` to `first + count - 1` of the sum."""
    total, shift = total.as_fraction()
    positions = range(first + shift, first + shift + count)
    columns = _columns(total, positions.stop)
    clean = _clean_columns(tuple(map(len, columns))) if columns else frozenset()
    return [parity(columns[at]) if at in clean else Digit(total, at).bit() for at in positions]


def _columns(total: Sum, width: int) -> list[list[Bit]]:
    """Empty unless the sum is made of bits alone."""
    columns: list[list[Bit]] = [[] for _ in range(width)]
    for atom, weight in [*total.terms.items(), (1, total.constant)]:
        if not isinstance(atom, int | Opaque):
            return []
        for position in ones(weight % (1 << width)):
            columns[position].append(atom)
    return columns


def _clean_columns(heights: tuple[int, ...]) -> frozenset[int]:
    if max(heights) <= 1:
        return frozenset(range(len(heights)))
    clean, lemma = _hole_lemma(heights)
    return clean if solver.holds(lemma) else frozenset()


@cache
def _hole_lemma(heights: tuple[int, ...]) -> tuple[frozenset[int], Lemma]:
    """The columns that no carry reaches, and the lemma which says so. `ones3` counts the 1s in column 3."""
    clean, most = [], 0
    for position, height in enumerate(heights):
        if most < 1 << position:
            clean.append(position)
        most += height << position

    width = len(heights) + max(heights).bit_length()
    lines, addends = ["(set-logic QF_BV)"], []
    for position, height in enumerate(heights):
        if height:
            size = height.bit_length()
            lines.append(f"(declare-const ones{position} (_ BitVec {size}))")
            lines.append(f"(assert (bvule ones{position} (_ bv{height} {size})))")
            addends.append(
                f"(bvshl ((_ zero_extend {width - size}) ones{position}) (_ bv{position} {width}))"
            )
    lines.append(f"(define-fun total () (_ BitVec {width}) {apply('bvadd', addends, '')})")
    parities = {at: f"((_ extract 0 0) ones{at})" if heights[at] else "#b0" for at in clean}
    claims = [f"(= ((_ extract {at} {at}) total) {parity})" for at, parity in parities.items()]
    lines += [f"(assert (not {apply('and', claims, 'true')}))", "(check-sat)", ""]
    return frozenset(clean), Lemma("hole", "\n".join(lines))
