"""FUDGE as a generator: its presets, and the checks that need no torch."""

import math
from typing import Any

from generators import helpers
from generators.base import ConstraintLoss, Trace
from generators.decoding.fudge.options import FudgeOptions
from generators.decoding.local import LocalGenerator
from generators.tasks import Problem
from metrics.errors import InputError
from metrics.neural.trained import config_of

# The loss of a label that has even odds.
_EVEN_ODDS = math.log(2)
_BY_TASK: dict[str, dict[str, Any]] = {
    "formality": {"label": "formal"},
    "sentiment": {"label": "positive", "top_k": 10},
    "topic": {"constraints": "topic", "strength": 4, "top_k": 10},
    "keywords": {"constraints": "keywords", "strength": 4},
}


class Fudge(LocalGenerator[FudgeOptions]):
    """Reweights each next token by a discriminator's view of how the text will end up (Yang and Klein 2021)."""

    title = "FUDGE"
    options_type = FudgeOptions
    guided = False
    presets = {
        "fast": _BY_TASK,
        "paper": _BY_TASK | {"topic": _BY_TASK["topic"] | {"max_tokens": 80, "stop": "end"}},
    }

    def check(self) -> None:
        super().check()
        option = "discriminator_model"
        has_words = any(constraint.asks_for_words for constraint in self.constraints)
        steers_to_words = has_words and not self.options.label
        settings = {"words": "true"} if steers_to_words else {}
        command = helpers.train_command("discriminator", vocabulary=self.options.model, **settings)
        found = helpers.require_helper(self.checkpoints.get(option), "discriminator", option, command)
        helpers.require_tokens(found, self.checkpoint, option, command)
        if config_of(found)["id2label"]:
            # This refuses a label that it does not have.
            helpers.label_index(found, self.options.label, "label")
        elif not steers_to_words:
            raise InputError(f"{found.name!r} predicts words. It takes no label, and the constraint topic or keywords.")

    def losses(self, problem: Problem, text: str) -> dict[str, ConstraintLoss]:
        from generators.decoding.fudge.algorithm import label_loss

        losses = super().losses(problem, text)
        if self.options.label:
            losses["discriminator"] = ConstraintLoss(label_loss(self, problem, text), limit=_EVEN_ODDS)
        return losses

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.fudge.algorithm import decode

        return decode(self, problem, seed, trace)
