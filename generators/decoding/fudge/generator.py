"""FUDGE as a generator: its presets, and the checks that need no torch."""

import math
from typing import Any

from generators import helpers
from generators.base import Trace
from generators.decoding.fudge.options import FudgeOptions
from generators.decoding.local import LocalGenerator
from generators.tasks import Problem
from metrics.errors import InputError
from metrics.neural.trained import config_of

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
    presets = {"fast": _BY_TASK, "paper": _BY_TASK | {"topic": _BY_TASK["topic"] | {"max_tokens": 80, "stop": "end"}}}

    def check(self) -> None:
        super().check()
        option, by_words = "discriminator_model", any(each.asks_for_words for each in self.constraints)
        mode = {"words": "true"} if by_words and not self.options.label else {}
        command = helpers.train_command("discriminator", vocabulary=self.options.model, **mode)
        found = helpers.require_helper(self.checkpoints.get(option), "discriminator", option, command)
        helpers.require_tokens(found, self.checkpoint, option, command)
        if config_of(found)["id2label"]:
            helpers.label_index(found, self.options.label, "label")
        elif self.options.label or not by_words:
            raise InputError(f"{found.name!r} predicts words. It takes no label, and the constraint topic or keywords.")

    def losses(self, problem: Problem, text: str) -> dict[str, tuple[float, float | None]]:
        from generators.decoding.fudge.algorithm import label_loss

        own = {"discriminator": (label_loss(self, problem, text), math.log(2))} if self.options.label else {}
        return super().losses(problem, text) | own

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.fudge.algorithm import decode

        return decode(self, problem, seed, trace)
