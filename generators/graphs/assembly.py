"""From a score matrix to graphs with as many edges as the training graph (Bojchevski et al. 2018)."""

import numpy as np

from generators.graphs.base import GraphProblem
from generators.graphs.matrices import Entries
from generators.graphs.options import AssemblyOptions
from metrics.arrays import Flags, Floats, Ints
from metrics.graph import Graph
from metrics.graph.graphs import distinct, pairs_of
from metrics.graph.statistics import edge_overlap, triangles
from metrics.jit import kernel

# The range in which the power of the scores is sought, and how often that range is halved.
_LOWEST_POWER = 0.5
_HIGHEST_POWER = 8.0
_BISECTIONS = 7
_BALANCING_ROUNDS = 20
# Each round of balancing goes only part of the way, since both ends of a pair are rescaled at once.
_BALANCING_DAMPING = 0.8
_CANDIDATES_PER_EDGE = 20


@kernel
def _draw_partners(size: int, pairs: Ints, weights: Floats, uniforms: Floats) -> Ints:
    """For each node that has any, the index of one of its pairs, drawn in proportion to their weights."""
    remaining = np.zeros(size)
    for pair in range(len(pairs)):
        remaining[pairs[pair, 0]] += weights[pair]
        remaining[pairs[pair, 1]] += weights[pair]
    # Each node takes the pair at which a uniform share of its total weight is used up.
    remaining *= uniforms
    chosen = np.full(size, -1)
    for pair in range(len(pairs)):
        for side in range(2):
            node = pairs[pair, side]
            if remaining[node] > 0:
                remaining[node] -= weights[pair]
                chosen[node] = pair
    return chosen[chosen >= 0]


@kernel
def _balanced_odds(degrees: Ints, pairs: Ints, weights: Floats, rounds: int) -> Floats:
    """Scale each pair's weight by a factor for each end, into odds under which a node's expected degree is its own."""
    scales = np.ones(len(degrees))
    for _ in range(rounds):
        # The bounds 1e-100 and 1e100 keep the scale of a node with too few pairs finite.
        expected_degrees = np.full(len(degrees), 1e-100)
        for pair in range(len(pairs)):
            first, second = pairs[pair, 0], pairs[pair, 1]
            odds = weights[pair] * scales[first] * scales[second]
            probability = odds / (1 + odds)
            expected_degrees[first] += probability
            expected_degrees[second] += probability
        scales = np.minimum(scales * (degrees / expected_degrees) ** _BALANCING_DAMPING, 1e100)
    return weights * scales[pairs[:, 0]] * scales[pairs[:, 1]]


@kernel
def _take_within_degrees(degrees: Ints, pairs: Ints, edges: int) -> Flags:
    """Take so many `edges` in turn: first pairs whose ends both have room, then those of which one has, then any."""
    room = degrees.copy()
    taken = np.zeros(len(pairs), np.bool_)
    for ends_needed in (2, 1, 0):
        for pair in range(len(pairs)):
            if edges == 0 or taken[pair]:
                continue
            first, second = pairs[pair, 0], pairs[pair, 1]
            ends_with_room = int(room[first] > 0) + int(room[second] > 0)
            if ends_with_room >= ends_needed:
                taken[pair] = True
                edges -= 1
                room[first] -= 1
                room[second] -= 1
    return taken


def _earliest(clocks: Floats, count: int) -> Ints:
    if count >= len(clocks):
        return np.arange(len(clocks))
    return clocks.argpartition(count)[:count]


def assemble(
    training: Graph, pairs: Ints, weights: Floats, rng: np.random.Generator, *, keep_degrees: bool = False
) -> Graph:
    """Draw edges from the pairs without replacement, in proportion to their weights.

    Each pair gets an exponential clock whose rate is its weight, and the earliest clocks win.
    Each node first draws a partner, unless the degrees are kept.
    """
    edge_count = len(training)
    with np.errstate(divide="ignore", over="ignore"):
        clocks = rng.standard_exponential(len(pairs)) / weights
    if keep_degrees:
        early = _earliest(clocks, _CANDIDATES_PER_EDGE * edge_count)
        candidates = pairs[early[clocks[early].argsort()]]
        return Graph(training.size, candidates[_take_within_degrees(training.degrees, candidates, edge_count)])
    uniforms = 1 - rng.random(training.size)
    partners = distinct(_draw_partners(training.size, pairs, weights, uniforms))
    # Negative clocks put these ahead of all the other pairs, in a random order.
    clocks[partners] = -1 - rng.random(len(partners))
    return Graph(training.size, pairs[_earliest(clocks, edge_count)])


def graphs_from(problem: GraphProblem, options: AssemblyOptions, entries: Entries) -> list[Graph]:
    """Draw the graphs, from the scores raised to the highest power that the option `overlap` allows."""
    training = problem.training
    pairs = pairs_of(entries.pair_keys, training.size)

    def draw(power: float, count: int, purpose: str) -> list[Graph]:
        problem.progress(1, "Assembling the graphs")
        rng = problem.rng(purpose)
        weights = entries.scores**power
        if options.keep_degrees:
            weights = _balanced_odds(training.degrees, pairs, weights, _BALANCING_ROUNDS)
        return [assemble(training, pairs, weights, rng, keep_degrees=options.keep_degrees) for _ in range(count)]

    def highest_power() -> float:
        low, high = _LOWEST_POWER, _HIGHEST_POWER
        for _ in range(_BISECTIONS):
            middle = (low * high) ** 0.5
            (trial,) = draw(middle, count=1, purpose="power")
            if edge_overlap(trial, training) <= options.overlap and triangles(trial) <= triangles(training):
                low = middle
            else:
                high = middle
        return low

    power = highest_power() if options.overlap else 1
    problem.facts["power"] = power
    return draw(power, options.graphs, purpose="assembly")
