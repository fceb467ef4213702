"""DeLorean's options."""

from pydantic import Field

from generators.decoding.local import LocalOptions
from metrics.neural.base import ModelName


class DeloreanOptions(LocalOptions):
    length: int = Field(12, ge=1, le=256)
    """How many positions are optimised. A rewrite takes its source's length."""
    passes: int = Field(3, ge=1, le=1000)
    backward_steps: str = Field("2", pattern=r"^\d{1,3}( \d{1,3}){0,9}$")
    """In each pass. With several numbers, the candidates of a run for each are pooled."""
    step_size: float = Field(0.003, gt=0)
    """As a share of the norm of all the logits."""
    mixing: float = Field(0.88, ge=0, le=1)
    """The model's share of the logits in a forward pass."""
    ranking_model: ModelName = "google-bert/bert-base-cased"
    """A BERT, whose next-sentence head chooses among the passes. Empty: rank as best-of-n does."""
