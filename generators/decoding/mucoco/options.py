"""MuCoCO's options."""

from typing import Literal

from pydantic import Field

from generators.decoding.local import LocalOptions


class MucocoOptions(LocalOptions):
    """The defaults are those of the preset `fast`."""

    steps: int = Field(6, ge=0, le=10_000)
    """How many gradient steps each chain takes. With 0, the best of the starts is the output."""
    learning_rate: float = Field(2, gt=0)
    """The size of the exponentiated gradient step."""
    clip: float = Field(0, ge=0)
    """A sequence's gradient is scaled down to this norm. With 0, it is left as it is."""
    multiplier_rate: float = Field(0.2, ge=0)
    """The learning rate of the Lagrange multipliers."""
    damping: float = Field(1, ge=0)
    """A constraint's weight is its multiplier plus this times its violation, which keeps the two from oscillating."""
    fixed_weights: bool = False
    """Minimise the weighted sum, with no multipliers or thresholds. This is the form that MuCoCO improves on."""
    fluency: float = Field(0.8, ge=0)
    """The weight of the negative log-likelihood per token, beside the constraints' weights."""
    schedule: Literal["jump", "linear", "exponential", "root"] = "jump"
    """How the thresholds move from their loose to their final values."""
    warm_up: int = Field(0, ge=0)
    """The step until which the thresholds stay loose."""
    final_step: int = Field(80, ge=1)
    """The step at which the thresholds are final, unless they jump."""
    start: Literal["decodes", "uniform"] = "decodes"
    """Start from the greedy text and samples, or from uniform rows at lengths around that of the greedy text."""
    samples: int = Field(15, ge=0, le=256)
    """How many texts are drawn to start from."""
    temperature: float = Field(0.9, gt=0)
    """The temperature at which the texts to start from are drawn."""
    chains: int = Field(2, ge=1, le=64)
    """How many of the best starts are optimised."""
    length_spread: int = Field(1, ge=0, le=16)
    """With uniform rows, lengths up to this far from the greedy text's are tried."""
    vocabulary: int = Field(500, ge=0)
    """Search only among so many tokens that the starts make likely. With 0, search all."""
    slack: float | None = Field(0.3, ge=0)
    """A candidate's negative log-likelihood per token may pass that of the starts by this much, or by any if unset."""
    fallback: Literal["nearest", "greedy"] = "nearest"
    """If no candidate meets the thresholds, return the one nearest to them, or the greedy text."""
