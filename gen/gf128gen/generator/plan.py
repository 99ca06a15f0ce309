"""Settles which designs a request gets, and under which class."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace

from gf128gen.errors import DesignError, Gf128Error
from gf128gen.generator.building import Build, Costs
from gf128gen.generator.catalogue import Catalogue, catalogue_for
from gf128gen.generator.choice import Alternative, Pair, alternatives, best, choose, pairs
from gf128gen.generator.naming import parse_design
from gf128gen.generator.request import Request, keeps
from gf128gen.machine.compiler import Compiled
from gf128gen.strategy.design import Design
from gf128gen.target import LEAKAGE_CLASSES, Leakage


@dataclass(frozen=True)
class Plan:
    hashing: Build
    multiplying: Build
    leakage: Leakage
    usual_leakage: Leakage
    """The class that the request would get if it named none."""
    alternatives: list[Alternative] = field(default_factory=list)

    @property
    def design(self) -> Design:
        own, mul = self.hashing.design, self.multiplying.design
        return own if mul == own else replace(own, mul=mul)

    @property
    def compiled(self) -> list[Compiled]:
        """The functions, in the order of the file."""
        return [self.multiplying.mul, self.hashing.setkey, self.hashing.ghash]


def plan_best(request: Request, catalogue: Catalogue) -> Plan:
    leakage, target = request.leakage or "strict", request.target
    chosen = choose(pairs(catalogue, leakage), request, f"no {leakage} design for {target.name}")
    builds = {costs.design: Build(parse_design(costs.design), target) for costs in chosen}
    hashing, multiplying = (builds[costs.design] for costs in chosen)
    return Plan(hashing, multiplying, leakage, "strict", alternatives(catalogue, request, chosen))


def plan_given(request: Request, design: Design) -> Plan:
    """The chip's usual shares do not bind a design that the user names."""
    hashing = Build(replace(design, mul=None), request.target)
    given_mul = (
        hashing if design.mul in (None, hashing.design) else Build(design.mul or design, request.target)
    )
    own = max(hashing.leakage, given_mul.leakage, key=LEAKAGE_CLASSES.index)
    leakage = request.leakage or own
    if not keeps(leakage, own):
        raise DesignError(
            f"this design is class {own} on {request.target.name}, so it cannot keep --leakage {leakage}. "
            f"Pass --leakage {own}, or choose a design with no table and no condition."
        )
    costs = hashing.hash_costs()
    if design.mul or costs.calls_mul:
        return Plan(hashing, _fitted(request, costs, [given_mul.mul_costs()], given_mul), leakage, own)

    with suppress(DesignError):  # Its key may be too large for a frame.
        pair = Pair(costs, hashing.mul_costs())
        if pair.fits(replace(request.limits, stack=max(request.modest.stack, costs.stack))) and pair.fits(
            request.limits
        ):
            return Plan(hashing, hashing, leakage, own)
    muls = [mul for mul in catalogue_for(request.target).muls if keeps(leakage, mul.leakage)]
    return Plan(hashing, _fitted(request, costs, muls, None), leakage, own)


def _fitted(request: Request, costs: Costs, muls: list[Costs], built: Build | None) -> Build:
    candidates, limits = [Pair(costs, mul) for mul in muls], request.limits
    usual_stack = replace(limits, stack=min(limits.stack, max(request.modest.stack, costs.stack)))
    chosen = best(candidates, usual_stack, request.optimize) or best(candidates, limits, "size")
    if chosen is None:
        least = min(candidates, key=lambda pair: pair.flash)
        raise Gf128Error(
            f"this design needs {least.key} bytes of key, {least.flash} of flash and {least.stack} of stack, "
            f"where {request.target.name} and the budgets allow {limits.key}, {limits.flash} and "
            f"{limits.stack}, with {limits.ram} for key and stack together. "
            "Raise a budget, or choose a smaller design."
        )
    return built or Build(parse_design(chosen.mul.design), request.target)
