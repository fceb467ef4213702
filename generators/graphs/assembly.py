"""From a score matrix to graphs with as many edges as the training graph (Bojchevski et al. 2018)."""

import numpy as np

from generators.graphs.base import Task
from generators.graphs.matrices import Entries
from generators.graphs.options import AssemblyOptions
from metrics.arrays import Flags, Floats, Ints
from metrics.graph import Graph
from metrics.graph.graphs import distinct, pairs_of
from metrics.graph.statistics import edge_overlap, triangles
from metrics.jit import kernel

_POWERS, _BISECTIONS, _BALANCING_ROUNDS = (0.5, 8.0), 7, 20
# So many candidates for each edge.
_SPARE = 20


@kernel
def _partners(size: int, pairs: Ints, weights: Floats, draws: Floats) -> Ints:
    """For each node that has any, one of its pairs, in proportion to their weights."""
    left, chosen = np.zeros(size), np.full(size, -1)
    for at in range(len(pairs)):
        left[pairs[at, 0]] += weights[at]
        left[pairs[at, 1]] += weights[at]
    left *= draws
    for at in range(len(pairs)):
        for side in range(2):
            if left[pairs[at, side]] > 0:
                left[pairs[at, side]] -= weights[at]
                chosen[pairs[at, side]] = at
    return chosen[chosen >= 0]


@kernel
def _balanced(degrees: Ints, pairs: Ints, weights: Floats, rounds: int) -> Floats:
    """Odds w·a·b whose chances sum to each node's degree."""
    scales = np.ones(len(degrees))
    for _ in range(rounds):
        expected = np.full(len(degrees), 1e-100)
        for at in range(len(pairs)):
            odds = weights[at] * scales[pairs[at, 0]] * scales[pairs[at, 1]]
            expected[pairs[at, 0]] += odds / (1 + odds)
            expected[pairs[at, 1]] += odds / (1 + odds)
        scales = np.minimum(scales * (degrees / expected) ** 0.8, 1e100)
    return weights * scales[pairs[:, 0]] * scales[pairs[:, 1]]


@kernel
def _within_degrees(degrees: Ints, pairs: Ints, edges: int) -> Flags:
    """Pairs in turn while both ends have room; then while one has; then any."""
    room, taken = degrees.copy(), np.zeros(len(pairs), np.bool_)
    for needed in (2, 1, 0):
        for at in range(len(pairs)):
            first, second = pairs[at, 0], pairs[at, 1]
            if edges and not taken[at] and int(room[first] > 0) + int(room[second] > 0) >= needed:
                taken[at], edges = True, edges - 1
                room[first] -= 1
                room[second] -= 1
    return taken


def _earliest(clocks: Floats, count: int) -> Ints:
    return clocks.argpartition(count)[:count] if count < len(clocks) else np.arange(len(clocks))


def assemble(
    training: Graph, pairs: Ints, weights: Floats, rng: np.random.Generator, keep_degrees: bool = False
) -> Graph:
    """Edges are drawn without replacement, by a race of exponential clocks. Each node first draws a partner, unless
    the degrees are kept."""
    with np.errstate(divide="ignore", over="ignore"):
        clocks = rng.standard_exponential(len(pairs)) / weights
    if keep_degrees:
        early = _earliest(clocks, _SPARE * len(training))
        pairs = pairs[early[clocks[early].argsort()]]
        return Graph(training.size, pairs[_within_degrees(training.degrees, pairs, len(training))])
    first = distinct(_partners(training.size, pairs, weights, 1 - rng.random(training.size)))
    clocks[first] = -1 - rng.random(len(first))
    return Graph(training.size, pairs[_earliest(clocks, len(training))])


def graphs_from(task: Task, options: AssemblyOptions, entries: Entries) -> list[Graph]:
    training, pairs = task.training, pairs_of(entries[0], task.training.size)

    def drawn(power: float, count: int, purpose: str) -> list[Graph]:
        task.progress(1, "Assembling the graphs")
        weights, rng = entries[1] ** power, task.rng(purpose)
        if options.keep_degrees:
            weights = _balanced(training.degrees, pairs, weights, _BALANCING_ROUNDS)
        return [assemble(training, pairs, weights, rng, options.keep_degrees) for _ in range(count)]

    low, high = _POWERS if options.overlap else (1, 1)
    for _ in range(_BISECTIONS if options.overlap else 0):
        (trial,) = drawn(middle := (low * high) ** 0.5, 1, "power")
        fits = edge_overlap(trial, training) <= options.overlap and triangles(trial) <= triangles(training)
        low, high = (middle, high) if fits else (low, middle)
    task.facts["power"] = low
    return drawn(low, options.graphs, "assembly")
