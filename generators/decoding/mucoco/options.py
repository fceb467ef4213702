"""MuCoCO's options."""

from typing import Literal

from pydantic import Field

from generators.decoding.local import LocalOptions


class MucocoOptions(LocalOptions):
    steps: int = Field(6, ge=0, le=10_000)
    learning_rate: float = Field(2, gt=0)
    """Of the exponentiated gradient step."""
    clip: float = Field(0, ge=0)
    """The largest norm of a sequence's gradient. 0: no limit."""
    multiplier_rate: float = Field(0.2, ge=0)
    damping: float = Field(1, ge=0)
    fixed_weights: bool = False
    """The form that MuCoCO improves on: minimise the weighted sum, with no multipliers or thresholds."""
    fluency: float = Field(0.8, ge=0)
    """The weight of the negative log-likelihood per token, beside the constraints' weights."""
    schedule: Literal["jump", "linear", "exponential", "root"] = "jump"
    """How thresholds move from loose to final."""
    warm_up: int = Field(0, ge=0)
    """The step until which thresholds stay loose."""
    final_step: int = Field(80, ge=1)
    """The step at which they are final, unless they jump."""
    start: Literal["decodes", "uniform"] = "decodes"
    """From the greedy text and samples, which differ in length; or from uniform rows, at lengths around the greedy."""
    samples: int = Field(15, ge=0, le=256)
    """How many texts are drawn to start from."""
    temperature: float = Field(0.9, gt=0)
    """Of those samples."""
    chains: int = Field(2, ge=1, le=64)
    """How many of the best starts are optimised."""
    length_spread: int = Field(1, ge=0, le=16)
    """With uniform rows, lengths up to this far from the greedy text's are tried."""
    vocabulary: int = Field(500, ge=0)
    """Search only among so many tokens that the starts make likely. 0: all."""
    slack: float | None = Field(0.3, ge=0)
    """A candidate's negative log-likelihood per token may pass that of the starts by this much. Unset: by any."""
    fallback: Literal["nearest", "greedy"] = "nearest"
    """What is returned if no candidate is feasible."""
