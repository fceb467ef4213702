"""CELL (Rendsburg, Heidrich and von Luxburg 2020): a low-rank fit of the walk's transition logits.

1. Fit logits W = U·Vᵀ of low rank, by minimising the cross-entropy -(1/2M) Σ_ij A_ij log softmax(W_i)_j.
2. Turn the transition matrix P = softmax(W) into scores diag(π)·P, where π is its stationary distribution.
3. Assemble graphs from the scores, as NetGAN does.
"""

import numpy as np
import torch
from torch import nn

from generators.graphs.assembly import assemble
from generators.graphs.base import Generated, GraphProblem
from generators.graphs.matrices import SummedDistributions, Visits
from generators.graphs.options import CellOptions
from generators.graphs.stopping import train_until_best
from metrics.graph import Graph
from metrics.graph.graphs import pairs_of
from metrics.graph.statistics import edge_overlap

_POWER_ITERATIONS = 30
# The authors have one weight decay for the graphs, and one for link prediction.
_DECAY_FOR_GRAPHS = 1e-7
_DECAY_FOR_LINKS = 1e-6


class _LowRank(nn.Module):
    def __init__(self, problem: GraphProblem, options: CellOptions, weight_decay: float) -> None:
        super().__init__()
        torch.manual_seed(problem.seed)
        self.graph = problem.training
        deviation = (2 / (self.graph.size + options.rank)) ** 0.5
        # U and V, each [node, rank].
        self.factors = nn.Parameter(deviation * torch.randn(2, self.graph.size, options.rank))
        self.optimiser = torch.optim.Adam([self.factors], options.learning_rate, weight_decay=weight_decay)

    def step(self, number: int) -> None:
        """One step of Adam on the whole graph."""
        u, v = self.factors
        first, second = torch.from_numpy(self.graph.edges.T)
        # An edge counts in both directions.
        edge_logits = (u.index_select(0, first) * v.index_select(0, second)).sum()
        edge_logits += (u.index_select(0, second) * v.index_select(0, first)).sum()
        # A row's normaliser counts once for each of its node's edges.
        normalisers = (u @ v.T).logsumexp(1) @ torch.from_numpy(self.graph.degrees).float()
        loss = (normalisers - edge_logits) / (2 * len(self.graph))
        loss.backward()
        self.optimiser.step()
        self.optimiser.zero_grad()

    def scores(self) -> SummedDistributions:
        """Each row of the transition matrix, weighted by the stationary distribution."""
        u, v = self.factors.data.clone()
        transitions = (u @ v.T).softmax(1)
        stationary = torch.from_numpy(self.graph.degrees).float()
        for _ in range(_POWER_ITERATIONS):
            stationary = stationary @ transitions
        visits = Visits.of(embeddings=v, bias=torch.zeros(len(u)), nodes=np.arange(len(u)), states=u)
        return SummedDistributions(self.graph, [visits], stationary.double().numpy())


def _graphs(problem: GraphProblem, options: CellOptions) -> list[Graph]:
    """Fit until a drawn graph repeats enough of the training edges, and then draw the graphs."""
    training = problem.training
    model = _LowRank(problem, options, _DECAY_FOR_GRAPHS)
    rng = problem.rng("assembly")
    for number in range(1, options.steps + 1):
        problem.progress(number / options.steps, f"Fitting the graphs: step {number:,}")
        model.step(number)
        if options.checks_after(number):
            keys, weights = model.scores().entries(lambda fraction: None)
            pairs = pairs_of(keys, training.size)
            if edge_overlap(assemble(training, pairs, weights, rng), training) >= options.overlap:
                break
    return [assemble(training, pairs, weights, rng) for _ in range(options.graphs)]


def cell(problem: GraphProblem, options: CellOptions) -> Generated:
    """As in the paper, the scorer and the graphs come from two fits, which stop by different rules."""
    with problem.timing("training"):
        link_model = _LowRank(problem, options, _DECAY_FOR_LINKS)
        train_until_best(problem, options, "CELL", link_model, link_model.step, link_model.scores)
        graphs = _graphs(problem, options) if options.graphs else []
        return Generated(graphs, link_model.scores())
