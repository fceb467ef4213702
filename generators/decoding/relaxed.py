from typing import Literal

from pydantic import Field

from generators import helpers
from generators.base import Trace
from generators.decoding.local import LocalGenerator, LocalOptions
from generators.tasks import Problem
from metrics.errors import InputError
from metrics.neural.base import ModelName
from metrics.neural.trained import kind_of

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


class Relaxed(LocalGenerator[RelaxedOptions]):
    """Minimises a model's, or a mixture's, cost over distributions in place of tokens (Hoang et al. 2017)."""

    title = "Relaxed decoding"
    options_type = RelaxedOptions
    guided = False
    differentiates = True
    presets = {"fast": {"": {"max_tokens": 30}}, "paper": {"": {"steps": 400, "learning_rate": 50, "momentum": 0.9}}}

    def check(self) -> None:
        super().check()
        if self.options.partner_reads == "backward":
            self.check_reverse("partner_model")
        elif partner := self.checkpoints.get("partner_model"):
            if kind_of(partner) == "reverse-lm":
                raise InputError(f"The model {partner.name!r} reads backward. Set partner_reads=backward.")
            command = helpers.train_command("paraphraser", model=self.options.model)
            helpers.require_tokens(partner, self.checkpoint, "partner_model", command)
        elif self.options.partner_reads == "channel":
            raise InputError("Set partner_model to the model that goes from the output to the source.")

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.loops.relaxed import decode

        return decode(self, problem, seed, trace)
