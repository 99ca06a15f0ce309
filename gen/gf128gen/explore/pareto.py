"""The Pareto front over cycles, flash and RAM."""

from collections.abc import Iterable
from dataclasses import replace

from gf128gen.explore.results import Point


def dominates(point: Point, other: Point) -> bool:
    """Whether `point` is better in one cost, and worse in none."""
    pairs = zip(point.costs, other.costs, strict=True)
    return point.costs != other.costs and all(ours <= theirs for ours, theirs in pairs)


def front(points: Iterable[Point]) -> list[Point]:
    """The points that no other dominates, fastest first. Points of equal costs stand or fall together."""
    kept: list[Point] = []
    # In this order, whatever dominates a point comes before it.
    for point in sorted(points, key=lambda point: point.costs):
        if not any(dominates(better, point) for better in kept):
            kept.append(point)
    return kept


def mark_front(points: Iterable[Point]) -> tuple[Point, ...]:
    """The same points in the same order, with `pareto` set on those of the front and cleared on the rest."""
    given = list(points)
    best = {point.costs for point in front(given)}
    return tuple(replace(point, pareto=point.costs in best) for point in given)
