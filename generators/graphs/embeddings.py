"""Link scorers that give each node a vector."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from generators.graphs.base import Generated, Scorer, Task
from generators.graphs.options import Node2VecOptions, VgaeOptions
from generators.graphs.stopping import train_until_best
from generators.graphs.walks import first_nodes, sample_walks
from metrics.arrays import Floats


def _products(vectors: Floats) -> Scorer:
    return lambda pairs: vectors.astype(float)[pairs].prod(1).sum(1)


def node2vec(task: Task, options: Node2VecOptions) -> Generated:
    from gensim.models import Word2Vec

    size, rng = task.training.size, task.rng("walks")
    task.progress(0, "Training node2vec")
    with task.timing("training"):
        walks = sample_walks(
            task.training,
            first_nodes(size, size * options.walks_per_node, rng),
            options.length,
            rng,
            options.p,
            options.q,
        )
        # More threads would give another result each time.
        sizes = {"vector_size": options.dimensions, "window": options.window}
        model = Word2Vec(walks.tolist(), **sizes, sg=1, epochs=1, min_count=0, workers=1, seed=task.seed)
    vectors = model.wv.vectors[[model.wv.key_to_index[node] for node in range(size)]]
    vectors -= vectors.mean(0)
    scorers = {"product": _products(vectors), "cosine": _products(vectors / np.linalg.norm(vectors, axis=1)[:, None])}
    task.facts["similarity"] = best = max(scorers, key=lambda name: task.auc(scorers[name]))
    return Generated([], scorers[best])


class _Encoder(nn.Module):
    """Two graph convolutions of one-hot features (Kipf and Welling 2016)."""

    def __init__(self, nodes: int, dimensions: int) -> None:
        from torch_geometric.nn import GCNConv

        super().__init__()
        self.first, self.second = (
            GCNConv(nodes, 2 * dimensions, cached=True),
            GCNConv(2 * dimensions, 2 * dimensions, cached=True),
        )
        self.features = torch.sparse_coo_tensor(
            torch.arange(nodes).repeat(2, 1), torch.ones(nodes), check_invariants=True
        )

    def forward(self, edges: Tensor) -> Any:
        return self.second(self.first(self.features, edges).relu(), edges).chunk(2, 1)


def vgae(task: Task, options: VgaeOptions) -> Generated:
    from torch_geometric.nn import VGAE

    torch.manual_seed(task.seed)
    size, forward = task.training.size, torch.from_numpy(task.training.edges.T)
    model, edges = VGAE(_Encoder(size, options.dimensions)), torch.cat([forward, forward.flip(0)], 1)
    optimiser = torch.optim.Adam(model.parameters(), options.learning_rate)

    def step(done: int) -> None:
        optimiser.zero_grad()
        (
            model.recon_loss(model.train().encode(edges), edges, torch.randint(size, edges.shape))
            + model.kl_loss() / size
        ).backward()
        optimiser.step()

    def scorer() -> Scorer:
        return _products(model.eval().encode(edges).detach().numpy())

    with task.timing("training"):
        train_until_best(task, options, "VGAE", model, step, scorer)
    return Generated([], scorer())
