"""CELL (Rendsburg, Heidrich and von Luxburg 2020): a low-rank fit of the walk's transition logits."""

import numpy as np
import torch
from torch import nn

from generators.graphs.assembly import assemble
from generators.graphs.base import Generated, Task
from generators.graphs.matrices import SummedDistributions, Visits
from generators.graphs.options import CellOptions
from generators.graphs.stopping import train_until_best
from metrics.graph import Graph
from metrics.graph.graphs import pairs_of
from metrics.graph.statistics import edge_overlap

_POWER_STEPS = 30
# The authors have one for the graphs, and one for link prediction.
_DECAYS = {"graphs": 1e-7, "links": 1e-6}


class _LowRank(nn.Module):
    def __init__(self, task: Task, options: CellOptions, purpose: str) -> None:
        super().__init__()
        torch.manual_seed(task.seed)
        self.graph, size = task.training, task.training.size
        self.factors = nn.Parameter((2 / (size + options.rank)) ** 0.5 * torch.randn(2, size, options.rank))
        self.optimiser = torch.optim.Adam([self.factors], options.learning_rate, weight_decay=_DECAYS[purpose])

    def step(self, done: int) -> None:
        (rows, columns), (first, second) = self.factors, torch.from_numpy(self.graph.edges.T)
        linked = (rows.index_select(0, first) * columns.index_select(0, second)).sum()
        linked += (rows.index_select(0, second) * columns.index_select(0, first)).sum()
        totals = (rows @ columns.T).logsumexp(1) @ torch.from_numpy(self.graph.degrees).float()
        ((totals - linked) / (2 * len(self.graph))).backward()
        self.optimiser.step()
        self.optimiser.zero_grad()

    def scores(self) -> SummedDistributions:
        """Each row is weighted by the stationary distribution."""
        rows, columns = self.factors.data.clone()
        steps, shares = (rows @ columns.T).softmax(1), torch.from_numpy(self.graph.degrees).float()
        for _ in range(_POWER_STEPS):
            shares = shares @ steps
        visits = Visits.of(columns, torch.zeros(len(rows)), np.arange(len(rows)), rows)
        return SummedDistributions(self.graph, [visits], shares.double().numpy())


def _graphs(task: Task, options: CellOptions) -> list[Graph]:
    model, rng = _LowRank(task, options, "graphs"), task.rng("assembly")
    for done in range(1, options.steps + 1):
        task.progress(done / options.steps, f"Fitting the graphs: step {done:,}")
        model.step(done)
        if done % options.check_every == 0 or done == options.steps:
            keys, weights = model.scores().entries(lambda fraction: None)
            pairs = pairs_of(keys, task.training.size)
            if edge_overlap(assemble(task.training, pairs, weights, rng), task.training) >= options.overlap:
                break
    return [assemble(task.training, pairs, weights, rng) for _ in range(options.graphs)]


def cell(task: Task, options: CellOptions) -> Generated:
    with task.timing("training"):
        model = _LowRank(task, options, "links")
        train_until_best(task, options, "CELL", model, model.step, model.scores)
        return Generated(_graphs(task, options) if options.graphs else [], model.scores())
