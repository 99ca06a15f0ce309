"""Makes the catalogue from which `generate` picks: each design of the space that some budget wants."""

from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial

from gf128gen.errors import DesignError
from gf128gen.explore.space import default_space
from gf128gen.generator.building import Build, Costs
from gf128gen.generator.catalogue import Catalogue
from gf128gen.generator.papers import PAPERS
from gf128gen.generator.request import keeps
from gf128gen.isa import backend_for
from gf128gen.strategy.design import Design
from gf128gen.target import Target


def make_catalogue(target: Target, executor: Executor) -> Catalogue:
    traits = backend_for(target).traits
    papers = [
        paper.designs[traits.limb_bits] for paper in PAPERS.values() if traits.limb_bits in paper.designs
    ]
    costs = list(executor.map(partial(_costs, target), dict.fromkeys([*default_space(traits), *papers])))
    return Catalogue(*(_undominated(filter(None, column)) for column in zip(*costs, strict=True)))


def _costs(target: Target, design: Design) -> tuple[Costs | None, Costs | None]:
    build, hashing, multiplying = Build(design, target), None, None
    with suppress(DesignError):
        hashing = build.hash_costs()
        # A multiplication that is made once cannot repay a key that takes longer to make.
        if hashing.setkey_cycles < 2 * hashing.cycles:
            multiplying = build.mul_costs()
    return hashing, multiplying


def _undominated(entries: Iterable[Costs]) -> list[Costs]:
    def sizes(costs: Costs) -> tuple[int, ...]:
        return costs.cycles, costs.flash, costs.key, costs.stack

    kept: list[Costs] = []
    for costs in sorted(entries, key=lambda costs: (sizes(costs), costs.setkey_cycles, len(costs.design))):
        rivals = (better for better in kept if keeps(costs.leakage, better.leakage))
        if not any(all(map(int.__le__, sizes(better), sizes(costs))) for better in rivals):
            kept.append(costs)
    return kept
