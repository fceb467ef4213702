"""Generates walks in batches, with each model's keys and values cached, and turns them into scores and graphs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from generators.graphs.assembly import graphs_from
from generators.graphs.base import Generated, GraphProblem
from generators.graphs.matrices import CountedSteps, SummedDistributions, Visits, row_blocks
from generators.graphs.options import WalkOptions
from generators.graphs.transformer import WalkModel
from generators.graphs.walks import first_nodes
from metrics.arrays import Floats, Ints
from metrics.jit import kernel
from metrics.neural.runtime.linear import FastLinear

_WALKS_AT_ONCE = 1024
# A draw passes over so many nodes' probabilities at a time.
_BLOCK = 64
# Up to this many nodes, the default is two walks for each.
_MANY_NODES = 10_000


class Sampled(NamedTuple):
    """Generated [walk, position] nodes, and the steps of each model that wrote them."""

    walks: Ints
    visits: list[Visits]


# From first nodes to walks.
WalkSampler = Callable[[Ints, np.random.Generator], Sampled]


@kernel
def _draw(probabilities: Floats, uniforms: Floats) -> Ints:
    """For each row, the node at which the running sum of its probabilities passes its uniform number."""
    chosen = np.empty(len(uniforms), np.int64)
    for index in range(len(uniforms)):
        row = probabilities[index]
        remaining = uniforms[index]
        node = 0
        # Whole blocks are passed first, each in four sums that need not wait for each other.
        while node + _BLOCK < len(row):
            sum_0 = sum_1 = sum_2 = sum_3 = np.float32(0)
            for first in range(node, node + _BLOCK, 4):
                sum_0 += row[first]
                sum_1 += row[first + 1]
                sum_2 += row[first + 2]
                sum_3 += row[first + 3]
            block_mass = sum_0 + sum_1 + sum_2 + sum_3
            if block_mass > remaining:
                break
            remaining -= block_mass
            node += _BLOCK
        while node < len(row) and row[node] <= remaining:
            remaining -= row[node]
            node += 1
        # Rounding can leave the probabilities short of 1.
        chosen[index] = node if node < len(row) else row.argmax()
    return chosen


def draw_nodes(head: FastLinear, states: Tensor, rng: np.random.Generator) -> tuple[Ints, Tensor]:
    """A next node for each state, and the log of its softmax's denominator."""
    nodes = []
    log_totals = []
    for rows in row_blocks(len(states), head.weight.shape[0]):
        logits = head(states[rows])
        probabilities = logits.softmax(1)
        drawn = _draw(probabilities.cpu().numpy(), rng.random(len(probabilities)))
        nodes.append(drawn)
        # Any node's logit less its log-probability is that log, so the row need not be summed again.
        columns = torch.from_numpy(drawn)[:, None].to(logits.device)
        log_total = logits.gather(1, columns) - probabilities.gather(1, columns).log()
        log_totals.append(log_total[:, 0])
    return np.concatenate(nodes), torch.cat(log_totals)


@torch.no_grad()
def extend(model: WalkModel, prefixes: Ints, length: int, rng: np.random.Generator) -> Sampled:
    """Continue each prefix to so many nodes. The visits are in the order [position, walk]."""
    count, given = prefixes.shape
    if given == length:
        return Sampled(prefixes, [])
    walks = np.pad(prefixes, [(0, 0), (0, length - given)])
    cache = model.new_cache(count)
    head = FastLinear(model.nodes.data, model.bias)
    states = []
    log_totals = []
    cached = 0
    for position in range(given, length):
        unread = torch.from_numpy(walks[:, cached:position]).to(cache.device)
        state = model(unread, cache, cached)[:, -1].contiguous()
        cached = position
        walks[:, position], log_total = draw_nodes(head, state, rng)
        states.append(state)
        log_totals.append(log_total)
    step_origins = walks[:, given - 1 : -1].T.ravel()
    visits = Visits(model.nodes.data, model.bias.data, step_origins, torch.cat(states), torch.cat(log_totals))
    return Sampled(walks, [visits])


def take_over(model: WalkModel, prefixes: Ints, length: int, context: int, rng: np.random.Generator) -> Sampled:
    """Like `extend`. But reading a node costs nearly what writing it does, so only the last `context` are read."""
    skipped = max(prefixes.shape[1] - context, 0)
    rest = extend(model, prefixes[:, skipped:], length - skipped, rng)
    return Sampled(np.hstack([prefixes[:, :skipped], rest.walks]), rest.visits)


def in_turn(models: Sequence[tuple[WalkModel, int]], context: int = 128) -> WalkSampler:
    """Each model writes until the walks have its number of nodes. By default it reads all of even the longest walk."""

    def sample(starts: Ints, rng: np.random.Generator) -> Sampled:
        walks = starts[:, None]
        visits = []
        for model, length in models:
            walks, new_visits = take_over(model, walks, length, context, rng)
            visits += new_visits
        return Sampled(walks, visits)

    return sample


def in_batches(problem: GraphProblem, sampler: WalkSampler, count: int, purpose: str) -> Iterator[Sampled]:
    """So many walks, from each node in turn. `purpose` names the step, and also chooses the random numbers."""
    rng = problem.rng(purpose)
    starts = first_nodes(problem.training.size, min(count, problem.training.size), rng)
    for done in range(0, count, _WALKS_AT_ONCE):
        problem.progress(done / count, f"{purpose}: walk {done:,} of {count:,}")
        numbers = np.arange(done, min(done + _WALKS_AT_ONCE, count))
        yield sampler(starts[numbers % len(starts)], rng)


def _walk_count(options: WalkOptions, nodes: int) -> int:
    if options.walks:
        return options.walks
    return 2 * nodes if nodes <= _MANY_NODES else nodes


def score_matrix(
    problem: GraphProblem, options: WalkOptions, sampler: WalkSampler, purpose: str
) -> SummedDistributions | CountedSteps:
    """Generate walks, and score each pair of nodes by the steps between them."""
    batches = in_batches(problem, sampler, _walk_count(options, problem.training.size), purpose)
    if options.scores == "counts":
        return CountedSteps(problem.training.size, (batch.walks for batch in batches))
    # A model is known by the address of its embeddings.
    by_model: dict[int, list[Visits]] = defaultdict(list)
    for batch in batches:
        for visits in batch.visits:
            by_model[visits.embeddings.data_ptr()].append(visits)
    return SummedDistributions(problem.training, [Visits.concatenate(parts) for parts in by_model.values()])


def generate_from_walks(problem: GraphProblem, options: WalkOptions, sampler: WalkSampler) -> Generated:
    """The score matrix of the sampler's walks, and the graphs that are assembled from it."""
    with problem.timing("generation"):
        matrix = score_matrix(problem, options, sampler, "Generating")
    graphs = []
    with problem.timing("assembly"):
        if options.graphs:
            entries = matrix.entries(lambda done: problem.progress(done, "Summing the scores"))
            graphs = graphs_from(problem, options, entries)
    return Generated(graphs, matrix)
