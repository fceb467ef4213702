"""Relaxed decoding's options."""

from typing import Literal

from pydantic import Field

from generators.decoding.local import LocalOptions
from metrics.neural.base import ModelName

Relaxation = Literal["soft", "straight-through", "gumbel", "gumbel-straight-through"]


class RelaxedOptions(LocalOptions):
    """A partner model makes the cost a mixture of two models'."""

    optimiser: Literal["exponentiated", "softmax"] = "exponentiated"
    """Take exponentiated gradient steps on the probabilities, or plain gradient steps on their logits."""
    relaxation: Relaxation = "soft"
    """The models read the distributions, their likeliest tokens, or a Gumbel-softmax sample that is soft or hard."""
    steps: int = Field(20, ge=0, le=10_000)
    """How many gradient steps are taken."""
    learning_rate: float = Field(10, gt=0)
    """The size of the first step. It falls with the square root of the step's number."""
    momentum: float = Field(0.5, ge=0, lt=1)
    """The share of each step that is carried over into the next."""
    temperature: float = Field(1, gt=0)
    """The temperature of the Gumbel-softmax at the start. It falls to 0.5."""
    start: Literal["greedy", "uniform"] = "greedy"
    """Start from the distributions of a greedy run, or from uniform ones. The length is that run's."""
    partner_model: ModelName = ""
    """A second model with the same vocabulary, whose cost is mixed with that of the first."""
    partner_reads: Literal["forward", "backward", "channel"] = "forward"
    """The partner scores the output after the prompt, the output from right to left, or the source given the output."""
    partner_share: float = Field(0.5, ge=0, le=1)
    """The partner's share of the mixture's cost."""
