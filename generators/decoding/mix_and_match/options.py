"""Mix and Match's options."""

from typing import Literal

from pydantic import Field

from generators.base import PartOptions
from metrics.neural.base import ModelName

DEFAULT_MODEL = "distilbert/distilroberta-base"


class MixAndMatchOptions(PartOptions):
    """The constraints' own weights complete the energy."""

    model: ModelName = DEFAULT_MODEL
    """The masked language model that proposes tokens and judges fluency. An uncased one writes in lower case."""
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    """Lower precision is faster on hardware made for it, and changes outputs."""
    length: int = Field(12, ge=1, le=256)
    """How many tokens to write, where there is no source to start from. The length never changes."""
    chains: int = Field(2, ge=1, le=256)
    """How many Markov chains run side by side. The one that ends with the lowest energy gives the output."""
    sweeps: int = Field(2, ge=1, le=1000)
    """How often every position gets a proposal."""
    fluency: float = Field(1, ge=0)
    """The weight of the sum of the model's raw logits."""
    hamming: float = Field(10, ge=0)
    """The cost of each token that differs from the source."""
    delayed: bool = True
    """Test a proposal on the other terms before the costly fluency. The distribution sampled stays the same."""
