from typing import Literal

from pydantic import Field

from generators.graphs.base import GraphOptions, SampleOptions


class StoppingOptions(GraphOptions):
    steps: int = Field(600, ge=1, le=1_000_000)
    """The most steps of training. The best state on the validation edges is kept."""
    check_every: int = Field(25, ge=1, le=100_000)
    patience: int = Field(4, ge=1, le=1000)
    """Training stops after this many checks without a gain."""
    learning_rate: float = Field(5e-3, gt=0, le=1)


class AssemblyOptions(SampleOptions):
    overlap: float = Field(0.5, ge=0, le=1)
    """The scores are raised to the highest power at which a graph repeats at most this share of the training edges,
    and has no more triangles than the training graph. 0: they are left as they are."""
    keep_degrees: bool = True
    """Give each node its degree in the training graph, as nearly as can be."""


class WalkOptions(AssemblyOptions, StoppingOptions):
    length: int = Field(16, ge=6, le=128)
    """Nodes in a walk."""
    p: float = Field(1, ge=0.01, le=100)
    """node2vec's: a step back has the weight 1/p."""
    q: float = Field(1, ge=0.01, le=100)
    """A step away from the previous node's neighbours has the weight 1/q."""
    batch_size: int = Field(128, ge=1, le=4096)
    """Walks in a step of training."""
    walks: int = Field(0, ge=0, le=100_000_000)
    """How many to generate. 0: two from each node, or one where there are over 10,000."""
    scores: Literal["distributions", "counts"] = "distributions"
    """Sum each step's whole next-node distribution, or count the steps taken, as the paper does."""


class TransformerOptions(WalkOptions):
    width: int = Field(64, ge=32, le=1024, multiple_of=32)
    lookahead: float = Field(2, ge=0, le=100)
    """This over the mean degree, and at most half, is the share of targets that lie further along the walk."""
    smoothing: int = Field(30, ge=0, le=1000)
    """Embeddings start as noise that has diffused this many steps over the graph. 0: as plain noise."""


class FastOptions(TransformerOptions):
    fast_layers: int = Field(1, ge=1, le=48)


class SlowOptions(TransformerOptions):
    slow_layers: int = Field(6, ge=1, le=48)


class FlowGenOptions(FastOptions, SlowOptions):
    handover: Literal["validation", "steepest", "walk", "diffusion"] = "validation"
    """Where SLOW takes over: as late as the validation edges allow, at the exploration curve's steepest rise, at each
    walk's first unseen window, or where walks outrun the diffusion of real ones."""
    context: int = Field(2, ge=1, le=128)
    """How many of FAST's last nodes SLOW reads. A real walk's next step depends on two. The paper's SLOW reads all."""
    tolerance: float = Field(0.002, ge=0, le=1)
    """How much validation AUC a later hand-over may cost."""
    false_positives: float = Field(0.01, ge=1e-6, le=0.5)
    """The rate that the Bloom filter is sized for."""


class NetGanOptions(WalkOptions):
    steps: int = Field(10_000, ge=1, le=1_000_000)
    """The most steps of the generator, each after three of the critic."""
    check_every: int = Field(500, ge=1, le=100_000)
    learning_rate: float = Field(3e-4, gt=0, le=1)
    overlap: float = Field(0, ge=0, le=1)
    """As FlowGen's, and off as in NetGAN's paper."""
    keep_degrees: bool = False
    """Likewise."""


class CellOptions(SampleOptions, StoppingOptions):
    rank: int = Field(9, ge=1, le=512)
    steps: int = Field(200, ge=1, le=100_000)
    check_every: int = Field(5, ge=1, le=100_000)
    learning_rate: float = Field(0.1, gt=0, le=1)
    overlap: float = Field(0.5, gt=0, le=1)
    """The graphs come from the first check at which they repeat this share of the training edges."""


class BlockOptions(SampleOptions):
    fits: int = Field(10, ge=1, le=100)
    """The scores are the mean over this many Louvain partitions, at the best resolution on the validation edges."""


class VgaeOptions(StoppingOptions):
    dimensions: int = Field(16, ge=1, le=512)
    check_every: int = Field(10, ge=1, le=100_000)
    patience: int = Field(10, ge=1, le=1000)
    learning_rate: float = Field(0.01, gt=0, le=1)


class Node2VecOptions(GraphOptions):
    dimensions: int = Field(128, ge=1, le=1024)
    walks_per_node: int = Field(10, ge=1, le=1000)
    length: int = Field(80, ge=2, le=1000)
    window: int = Field(10, ge=1, le=100)
    p: float = Field(1, ge=0.01, le=100)
    q: float = Field(1, ge=0.01, le=100)
