"""Relaxed decoding as a generator: its presets, and the checks that need no torch."""

from generators import helpers
from generators.base import Trace
from generators.decoding.local import LocalGenerator
from generators.decoding.relaxed.options import RelaxedOptions
from generators.tasks import Problem
from metrics.errors import InputError
from metrics.neural.trained import kind_of


class Relaxed(LocalGenerator[RelaxedOptions]):
    """Minimises a model's, or a mixture's, cost over distributions in place of tokens (Hoang et al. 2017)."""

    title = "Relaxed decoding"
    options_type = RelaxedOptions
    guided = False
    differentiates = True
    presets = {"fast": {"": {"max_tokens": 30}}, "paper": {"": {"steps": 400, "learning_rate": 50, "momentum": 0.9}}}

    def check(self) -> None:
        super().check()
        partner = self.checkpoints.get("partner_model")
        if self.options.partner_reads == "backward":
            self.check_reverse("partner_model")
        elif partner:
            if kind_of(partner) == "reverse-lm":
                raise InputError(f"The model {partner.name!r} reads backward. Set partner_reads=backward.")
            command = helpers.train_command("paraphraser", model=self.options.model)
            helpers.require_tokens(partner, self.checkpoint, "partner_model", command)
        elif self.options.partner_reads == "channel":
            raise InputError("Set partner_model to the model that goes from the output to the source.")

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.relaxed.algorithm import decode

        return decode(self, problem, seed, trace)
