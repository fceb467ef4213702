"""Mix and Match's options."""

from typing import Literal

from pydantic import Field

from generators.base import PartOptions
from metrics.neural.base import ModelName


class MixAndMatchOptions(PartOptions):
    model: ModelName = "distilbert/distilroberta-base"
    """A masked language model. An uncased one writes in lower case."""
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    """Lower precision is faster on hardware made for it, and changes outputs."""
    length: int = Field(12, ge=1, le=256)
    """In tokens, where there is no source to start from. The length never changes."""
    chains: int = Field(2, ge=1, le=256)
    sweeps: int = Field(2, ge=1, le=1000)
    """How often every position gets a proposal."""
    fluency: float = Field(1, ge=0)
    """The weight of the sum of the model's raw logits."""
    hamming: float = Field(10, ge=0)
    """The cost of each token that differs from the source."""
    delayed: bool = True
    """Test a proposal on the other terms before the costly fluency. The distribution sampled stays the same."""
