"""DeLorean's options."""

from pydantic import Field

from generators.decoding.local import LocalOptions
from metrics.neural.base import ModelName


class DeloreanOptions(LocalOptions):
    """The defaults are those of the preset `fast`."""

    length: int = Field(12, ge=1, le=256)
    """How many positions are optimised. A rewrite takes its source's length."""
    passes: int = Field(3, ge=1, le=1000)
    """How often a backward and a forward pass alternate. Each time gives a candidate."""
    backward_steps: str = Field("2", pattern=r"^\d{1,3}( \d{1,3}){0,9}$")
    """How many gradient steps a backward pass takes. Several numbers give a run each, with pooled candidates."""
    step_size: float = Field(0.003, gt=0)
    """The length of a gradient step, as a share of the norm of all the logits."""
    mixing: float = Field(0.88, ge=0, le=1)
    """The model's share of the logits in a forward pass."""
    ranking_model: ModelName = "google-bert/bert-base-cased"
    """The BERT whose next-sentence head chooses among the candidates. Without one, they are ranked as in best-of-n."""
