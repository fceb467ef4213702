"""The options of the built-in graph generators."""

from typing import Literal

from pydantic import Field

from generators.graphs.base import GraphOptions, SampleOptions


class StoppingOptions(GraphOptions):
    """The options of training that stops early."""

    steps: int = Field(600, ge=1, le=1_000_000)
    """The most steps that training takes. The best state on the validation edges is kept."""
    check_every: int = Field(25, ge=1, le=100_000)
    """The model is checked on the validation edges every so many steps."""
    patience: int = Field(4, ge=1, le=1000)
    """Training stops after this many checks without a gain."""
    learning_rate: float = Field(5e-3, gt=0, le=1)
    """The learning rate of the AdamW optimiser."""

    def checks_after(self, step: int) -> bool:
        """Whether the model is checked after this step, counted from 1. After the last step it always is."""
        return step % self.check_every == 0 or step == self.steps


class AssemblyOptions(SampleOptions):
    """The options of drawing graphs from a score matrix."""

    overlap: float = Field(0.5, ge=0, le=1)
    """The scores are raised to the highest power at which a graph repeats at most this share of the training edges,
    and has no more triangles than the training graph. With 0, they are left as they are."""
    keep_degrees: bool = True
    """Give each node its degree in the training graph, as nearly as can be."""


class WalkOptions(AssemblyOptions, StoppingOptions):
    """The options of a generator that learns from random walks, and writes its own."""

    length: int = Field(16, ge=6, le=128)
    """How many nodes a walk has."""
    p: float = Field(1, ge=0.01, le=100)
    """In a training walk, a step back to the previous node has the weight 1/p, as in node2vec."""
    q: float = Field(1, ge=0.01, le=100)
    """In a training walk, a step away from the previous node's neighbours has the weight 1/q."""
    batch_size: int = Field(128, ge=1, le=4096)
    """How many walks each step of training learns from."""
    walks: int = Field(0, ge=0, le=100_000_000)
    """How many walks to generate. 0 means two for each node, or one where there are over 10,000 nodes."""
    scores: Literal["distributions", "counts"] = "distributions"
    """Sum each step's whole next-node distribution, or count the steps taken, as the paper does."""


class TransformerOptions(WalkOptions):
    """The options that FAST and SLOW share."""

    width: int = Field(64, ge=32, le=1024, multiple_of=32)
    """The width of the transformer's embeddings and states. It must be a multiple of 32."""
    lookahead: float = Field(2, ge=0, le=100)
    """This over the mean degree, and at most half, is the share of targets that lie further along the walk."""
    smoothing: int = Field(30, ge=0, le=1000)
    """Embeddings start as noise that has diffused this many steps over the graph. With 0, it is plain noise."""


class FastOptions(TransformerOptions):
    """The options of FlowGen's shallow model."""

    fast_layers: int = Field(1, ge=1, le=48)
    """How many layers the shallow transformer, FAST, has."""


class SlowOptions(TransformerOptions):
    """The options of FlowGen's deep model."""

    slow_layers: int = Field(6, ge=1, le=48)
    """How many layers the deep transformer, SLOW, has."""


class FlowGenOptions(FastOptions, SlowOptions):
    """The options of the two models, and of the hand-over between them."""

    handover: Literal["validation", "steepest", "walk", "diffusion"] = "validation"
    """SLOW takes over as late as the validation edges allow, at the exploration curve's steepest rise, at each
    walk's first unseen window, or where walks outrun the diffusion of real ones."""
    context: int = Field(2, ge=1, le=128)
    """How many of FAST's last nodes SLOW reads. A real walk's next step depends on two. The paper's SLOW reads all."""
    tolerance: float = Field(0.002, ge=0, le=1)
    """How much validation AUC a later hand-over may cost."""
    false_positives: float = Field(0.01, ge=1e-6, le=0.5)
    """The rate of false positives that the Bloom filter is sized for."""


class NetGanOptions(WalkOptions):
    """NetGAN's options. The defaults of training and assembly are its paper's."""

    steps: int = Field(10_000, ge=1, le=1_000_000)
    """The most steps that the generator takes. The critic takes three for each."""
    check_every: int = Field(500, ge=1, le=100_000)
    """The generator is checked on the validation edges every so many steps."""
    learning_rate: float = Field(3e-4, gt=0, le=1)
    """Adam's learning rate, for both the generator and the critic."""
    overlap: float = Field(0, ge=0, le=1)
    """The scores are sharpened until a graph repeats this share of the training edges, or has as many triangles as
    the training graph. With 0, they are left as they are, as in NetGAN's paper."""
    keep_degrees: bool = False
    """Give each node its degree in the training graph, which NetGAN's paper does not."""


class CellOptions(SampleOptions, StoppingOptions):
    """CELL's options."""

    rank: int = Field(9, ge=1, le=512)
    """The rank of the matrix of transition logits."""
    steps: int = Field(200, ge=1, le=100_000)
    """The most steps that each of the two fits takes. One gives the scores, and one the graphs."""
    check_every: int = Field(5, ge=1, le=100_000)
    """The validation AUC and the edge overlap are checked every so many steps."""
    learning_rate: float = Field(0.1, gt=0, le=1)
    """Adam's learning rate, for the two factors of the logits."""
    overlap: float = Field(0.5, gt=0, le=1)
    """The graphs come from the first check at which they repeat this share of the training edges."""


class BlockOptions(SampleOptions):
    """The options of the degree-corrected block model."""

    fits: int = Field(10, ge=1, le=100)
    """The scores are the mean over this many Louvain partitions, at the best resolution on the validation edges."""


class VgaeOptions(StoppingOptions):
    """The options of the variational graph auto-encoder."""

    dimensions: int = Field(16, ge=1, le=512)
    """How many numbers each node's latent vector has."""
    check_every: int = Field(10, ge=1, le=100_000)
    """The model is checked on the validation edges every so many steps."""
    patience: int = Field(10, ge=1, le=1000)
    """Training stops after this many checks without a gain."""
    learning_rate: float = Field(0.01, gt=0, le=1)
    """Adam's learning rate, for the encoder."""


class Node2VecOptions(GraphOptions):
    """node2vec's options."""

    dimensions: int = Field(128, ge=1, le=1024)
    """How many numbers each node's vector has."""
    walks_per_node: int = Field(10, ge=1, le=1000)
    """How many walks start from each node."""
    length: int = Field(80, ge=2, le=1000)
    """How many nodes a walk has."""
    window: int = Field(10, ge=1, le=100)
    """Skip-gram predicts the nodes up to this many steps away in a walk."""
    p: float = Field(1, ge=0.01, le=100)
    """A step back to the previous node has the weight 1/p."""
    q: float = Field(1, ge=0.01, le=100)
    """A step away from the previous node's neighbours has the weight 1/q."""
