"""Stages, sets and systems as declared, and the one order that satisfies them all.

Names are looked up only when the order is resolved, so a plugin may name a stage or a set that a
later plugin adds. The order of the stages never depends on the order of the declarations.
"""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise
from typing import NamedTuple

from windthrow.core.errors import WindthrowError, unknown_name
from windthrow.schedule.conditions import Condition, world_left
from windthrow.schedule.systems import System


class Stage(StrEnum):
    """The stages of every frame, in order. A user's own stage is a plain string."""

    NET = "NET"
    INPUT = "INPUT"
    STREAM = "STREAM"
    SIMULATE = "SIMULATE"
    PRESENT = "PRESENT"


@dataclass(frozen=True, kw_only=True)
class Rule:
    """Where a stage, a set or a system goes, and when it runs."""

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    when: tuple[Condition, ...] = ()
    sets: tuple[str, ...] = ()


class Resolved(NamedTuple):
    """A stage with its systems in running order."""

    name: str
    fixed: bool
    systems: list[System]


Pass = tuple[bool, list[System]]  # one run through a stage, and whether it is a fixed step


class _Node(NamedTuple):
    """A point in the frame. Of the nodes that are free to go, the least goes first."""

    rank: int
    label: str
    is_end: bool = False


_BOUNDARY = -1  # the rank of the start and end of a set or a stage, below every system's


class Order:
    """The declarations of one app."""

    def __init__(self) -> None:
        self._stages = {Stage.NET.value: Rule()}
        self._stages |= {late.value: Rule(after=(early.value,)) for early, late in pairwise(Stage)}
        self._fixed = {Stage.SIMULATE.value}
        self._sets: dict[str, list[Rule]] = {}
        self.systems: dict[System, tuple[str, Rule]] = {}

    def add_stage(self, name: str, rule: Rule, fixed: bool) -> None:
        if name in self._stages:
            raise WindthrowError(f"there is already a stage {name!r}")
        if not rule.before and not rule.after:
            raise WindthrowError(f"stage {name!r} needs a place: give before= or after=")
        self._stages[name] = rule
        if fixed:
            self._fixed.add(name)

    def add_set(self, name: str, rule: Rule) -> None:
        self._sets.setdefault(name, []).append(rule)

    def add_system(self, system: System, stage: str, rule: Rule) -> None:
        self.systems[system] = stage, rule
        for name in rule.sets:
            self._sets.setdefault(name, [])

    def resolve(self, clock: Callable[[], float] | None) -> list[Resolved]:
        """The stages in order, their systems ready to run; timed by `clock` if there is one."""
        stages = {name: Resolved(name, name in self._fixed, []) for name in self._stage_order()}
        systems = list(self.systems)
        for node in _sort(self._system_edges(list(stages))):
            if node.rank != _BOUNDARY:
                system = systems[node.rank]
                stage, rule = self.systems[system]
                shared = [each for name in rule.sets for each in self._sets[name]]
                system.prepare(tuple(c for each in (*shared, rule) for c in each.when), clock)
                stages[stage].systems.append(system)
        return list(stages.values())

    def _stage_order(self) -> list[str]:
        """A user's stage goes right after its `after`, or else right before its `before`."""
        pairs = []
        for name, rule in self._stages.items():
            for other in (*rule.after, *rule.before):
                if other not in self._stages:
                    raise unknown_name("stage", other, self._stages)
            pairs += [(other, name) for other in rule.after]
            pairs += [(name, other) for other in rule.before]

        def by_rank(rank: Callable[[str], int]) -> list[str]:
            edges = [(_Node(rank(a), a), _Node(rank(b), b)) for a, b in pairs]
            return [node.label for node in _sort(edges)]

        # A built-in stage has an odd rank, and whatever must precede it the even one below.
        latest = {stage.value: 2 * index + 1 for index, stage in enumerate(Stage)}
        for name in reversed(by_rank(lambda name: 0)):
            ranks = (latest[late] // 2 * 2 for early, late in pairs if early == name)
            latest.setdefault(name, min(ranks, default=2 * len(Stage)))
        eager = {name for name, rule in self._stages.items() if rule.after} - set(Stage)
        return by_rank(lambda name: -1 if name in eager else latest[name])

    def _system_edges(self, stages: list[str]) -> list[tuple[_Node, _Node]]:
        """One graph for the whole frame, so that a set at odds with the stages is a cycle too."""
        spans = {name: _span(f"stage {name}") for name in stages}
        edges = list(pairwise(node for span in spans.values() for node in span))
        for name, rules in self._sets.items():
            edges.append(span := self._set_span(name))
            for rule in rules:
                edges += self._rule_edges(*span, rule)
        for rank, (system, (stage, rule)) in enumerate(self.systems.items()):
            if stage not in spans:
                raise unknown_name("stage", stage, stages)
            node = _Node(rank, system.name)
            for start, end in [spans[stage], *map(self._set_span, rule.sets)]:
                edges += [(start, node), (node, end)]
            edges += self._rule_edges(node, node, rule)
        return edges

    def _rule_edges(self, start: _Node, end: _Node, rule: Rule) -> list[tuple[_Node, _Node]]:
        edges = [(self._set_span(name)[1], start) for name in rule.after]
        return edges + [(end, self._set_span(name)[0]) for name in rule.before]

    def _set_span(self, name: str) -> tuple[_Node, _Node]:
        if not self._sets:
            raise WindthrowError(f"unknown set {name!r}; declare it with add_set")
        if name not in self._sets:
            raise unknown_name("set", name, self._sets)
        return _span(f"set {name!r}")


def passes(stages: list[Resolved], steps: int) -> list[Pass]:
    """A frame of `steps` fixed steps. Fixed stages that are neighbours take each step together."""
    frame: list[Pass] = []
    for fixed, group in groupby(stages, lambda stage: stage.fixed):
        run = [stage.systems for stage in group]
        if fixed:  # with no step due, the fall of `world_live` is still seen in its own frame
            run = run * steps or [[s for s in each if world_left in s.conditions] for each in run]
        frame += [(fixed, systems) for systems in run if systems]
    return frame


def _span(label: str) -> tuple[_Node, _Node]:
    return _Node(_BOUNDARY, label), _Node(_BOUNDARY, label, is_end=True)


def _sort(edges: Iterable[tuple[_Node, _Node]]) -> list[_Node]:
    graph: TopologicalSorter[_Node] = TopologicalSorter()
    for early, late in edges:
        graph.add(late, early)
    try:
        graph.prepare()
    except CycleError as error:
        labels = [label for label, _ in groupby(node.label for node in error.args[1])]
        cycle = " -> ".join(labels if len(labels) > 1 else labels * 2)
        raise WindthrowError(f"the schedule has a cycle: {cycle}") from None
    ordered: list[_Node] = []
    free: list[_Node] = []
    while graph.is_active():
        for node in graph.get_ready():
            heapq.heappush(free, node)
        ordered.append(heapq.heappop(free))
        graph.done(ordered[-1])
    return ordered
