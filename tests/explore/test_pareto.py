from dataclasses import replace

from explore_fixtures import point
from hypothesis import given, settings
from hypothesis import strategies as st

from gf128gen.explore.pareto import front, mark_front

COSTS = st.lists(st.tuples(*[st.integers(1, 5)] * 4), max_size=25)


def names(points):
    return [each.name for each in points]


@settings(max_examples=200)
@given(COSTS)
def test_the_front_is_what_the_definition_says(costs):
    vectors = [(cycles, flash, key + stack) for cycles, flash, key, stack in costs]
    beaten = [any(b != a and tuple(map(min, a, b)) == b for b in vectors) for a in vectors]
    marked = mark_front(point(str(number), *each) for number, each in enumerate(costs))
    assert [not each.pareto for each in marked] == beaten
    assert names(marked) == [str(number) for number in range(len(costs))]


def test_the_front_comes_fastest_first():
    assert names(front([point("slow", 9, 1), point("beaten", 9, 9), point("fast", 1, 9)])) == ["fast", "slow"]


def test_ram_is_key_plus_stack():
    assert names(front([point("deep", key=16, stack=300), point("flat", key=256, stack=20)])) == ["flat"]


def test_a_message_outranks_the_block():
    points = [point("tables", 100, message_cycles=9000), point("masks", 900, message_cycles=2000)]
    assert names(front(points)) == ["masks"]
    assert names(front(replace(each, message_cycles=None) for each in points)) == ["tables"]


def test_an_old_mark_is_cleared():
    marked = mark_front([point("old", 9, pareto=True), point("new", 1)])
    assert [each.pareto for each in marked] == [False, True]
