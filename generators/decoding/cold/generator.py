"""COLD as a generator: its presets, and the checks that need no torch."""

from typing import Any

from generators.base import Trace
from generators.decoding.cold.options import ColdOptions
from generators.decoding.local import LocalGenerator
from generators.tasks import ABDUCTIVE_PROMPT, Problem
from metrics.errors import InputError

_PAPER: dict[str, Any] = {
    "length": 10,
    "steps": 2000,
    "epsilon": 1e-8,
    "learning_rate": 0.1,
    "noise": "1 <50 0.5 <500 0.1 <1000 0.05 <1500 0.01",
    "right_to_left": 0.2,
    "start": "soft",
    "vocabulary": 0,
    "refresh": 1,
    "complete_in_context": False,
    "max_tokens": 40,
    "future.weight": 0.5,
    "future.whole_context": False,
    "keywords.inflections": False,
    "keywords.whole_words": False,
}


class Cold(LocalGenerator[ColdOptions]):
    """Noisy gradient descent on the logits of a soft sequence, then top-k discretisation (Qin et al. 2022)."""

    title = "COLD"
    options_type = ColdOptions
    differentiates = True
    needs_causal = True
    presets = {
        "fast": {
            "": {"future.weight": 0.5, "keywords.weight": 0.1},
            "abductive": {
                "prompt": ABDUCTIVE_PROMPT,
                "length": 6,
                "chains": 6,
                "steps": 12,
                "top_k": 3,
                "learning_rate": 0.3,
                "epsilon": 1e-8,
                "keywords.weight": 0.004,
            },
            "counterfactual": {"length": 20, "chains": 4, "steps": 30, "overlap.weight": 1},
        },
        "paper": {
            "": _PAPER,
            "abductive": {"top_k": 2, "chains": 16, "keywords.weight": 0.025},
            "keywords": {
                "prompt": "",
                "constraints": "future,keywords",
                "future.threshold": None,
                "future.rank": 0,
                "chains": 32,
                "rounds": 8,
                "keywords.weight": 0.05,
            },
            "counterfactual": {
                "length": 20,
                "chains": 32,
                "left_to_right": 0.72,
                "right_to_left": 0.08,
                "reverse_penalty": 0,
                "overlap.weight": 0.2,
                "noise": "0.5 <50 0.1 <200 0.05 <500 0.01",
                "max_tokens": 50,
            },
        },
    }

    def check(self) -> None:
        super().check()
        if self.options.right_to_left:
            self.check_reverse("reverse_model")
        elif self.options.reverse_model:
            raise InputError("The reverse model would go unused. Give right_to_left a weight, such as 0.2.")

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.cold.algorithm import decode

        return decode(self, problem, seed, trace)
