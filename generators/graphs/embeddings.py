"""Link scorers that give each node a vector."""

import numpy as np
import torch
from torch import Tensor, nn

from generators.graphs.base import Generated, GraphProblem, Scorer
from generators.graphs.options import Node2VecOptions, VgaeOptions
from generators.graphs.stopping import train_until_best
from generators.graphs.walks import first_nodes, sample_walks
from metrics.arrays import Floats


def _dot_products(vectors: Floats) -> Scorer:
    return lambda pairs: vectors.astype(float)[pairs].prod(1).sum(1)


def node2vec(problem: GraphProblem, options: Node2VecOptions) -> Generated:
    """Skip-gram on biased random walks (Grover and Leskovec 2016). The validation pairs choose the similarity."""
    from gensim.models import Word2Vec

    size = problem.training.size
    rng = problem.rng("walks")
    problem.progress(0, "Training node2vec")
    with problem.timing("training"):
        starts = first_nodes(size, size * options.walks_per_node, rng)
        walks = sample_walks(problem.training, starts, options.length, rng, options.p, options.q)
        model = Word2Vec(
            walks.tolist(),
            vector_size=options.dimensions,
            window=options.window,
            sg=1,  # Skip-gram.
            epochs=1,
            min_count=0,
            workers=1,  # More threads would give another result each time.
            seed=problem.seed,
        )
    vectors = model.wv.vectors[[model.wv.key_to_index[node] for node in range(size)]]
    vectors -= vectors.mean(0)
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    scorers = {"product": _dot_products(vectors), "cosine": _dot_products(unit_vectors)}
    similarity = max(scorers, key=lambda name: problem.auc(scorers[name]))
    problem.facts["similarity"] = similarity
    return Generated([], scorers[similarity])


class _Encoder(nn.Module):
    """Two graph convolutions of one-hot features."""

    def __init__(self, nodes: int, dimensions: int) -> None:
        from torch_geometric.nn import GCNConv

        super().__init__()
        self.hidden = GCNConv(nodes, 2 * dimensions, cached=True)
        self.output = GCNConv(2 * dimensions, 2 * dimensions, cached=True)
        diagonal = torch.arange(nodes).repeat(2, 1)
        self.one_hot = torch.sparse_coo_tensor(diagonal, torch.ones(nodes), check_invariants=True)

    def forward(self, edges: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.hidden(self.one_hot, edges).relu()
        means, log_deviations = self.output(hidden, edges).chunk(2, dim=1)
        return means, log_deviations


def vgae(problem: GraphProblem, options: VgaeOptions) -> Generated:
    """The variational graph auto-encoder (Kipf and Welling 2016). A pair's score is the product of its two means."""
    from torch_geometric.nn import VGAE

    torch.manual_seed(problem.seed)
    size = problem.training.size
    one_way = torch.from_numpy(problem.training.edges.T)
    edges = torch.cat([one_way, one_way.flip(0)], dim=1)
    model = VGAE(_Encoder(size, options.dimensions))
    optimiser = torch.optim.Adam(model.parameters(), options.learning_rate)

    def step(number: int) -> None:
        optimiser.zero_grad()
        latents = model.train().encode(edges)
        negative_pairs = torch.randint(size, edges.shape)
        loss = model.recon_loss(latents, edges, negative_pairs) + model.kl_loss() / size
        loss.backward()
        optimiser.step()

    def scorer() -> Scorer:
        return _dot_products(model.eval().encode(edges).detach().numpy())

    with problem.timing("training"):
        train_until_best(problem, options, "VGAE", model, step, scorer)
    return Generated([], scorer())
