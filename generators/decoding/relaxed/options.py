"""Relaxed decoding's options."""

from typing import Literal

from pydantic import Field

from generators.decoding.local import LocalOptions
from metrics.neural.base import ModelName

Relaxation = Literal["soft", "straight-through", "gumbel", "gumbel-straight-through"]


class RelaxedOptions(LocalOptions):
    optimiser: Literal["exponentiated", "softmax"] = "exponentiated"
    """Exponentiated gradient on the probabilities, or gradient descent on their logits."""
    relaxation: Relaxation = "soft"
    """What the models read: the distributions, their likeliest tokens, or a Gumbel-softmax sample, soft or hard."""
    steps: int = Field(20, ge=0, le=10_000)
    learning_rate: float = Field(10, gt=0)
    """It falls with the square root of the step."""
    momentum: float = Field(0.5, ge=0, lt=1)
    temperature: float = Field(1, gt=0)
    """Of the Gumbel-softmax, at the start. It falls to 0.5."""
    start: Literal["greedy", "uniform"] = "greedy"
    """The distributions of a greedy run, or uniform ones. The length is that run's."""
    partner_model: ModelName = ""
    """A second model of the same vocabulary, for a mixture."""
    partner_reads: Literal["forward", "backward", "channel"] = "forward"
    """It scores the output after the prompt, the output from right to left, or the source given the output."""
    partner_share: float = Field(0.5, ge=0, le=1)
