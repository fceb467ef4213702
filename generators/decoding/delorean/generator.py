"""DeLorean as a generator: its presets, and the checks that need no torch."""

from generators.base import Trace
from generators.decoding.delorean.options import DeloreanOptions
from generators.decoding.local import LocalGenerator
from generators.tasks import Problem
from metrics.errors import InputError
from metrics.neural.trained import config_of

_ABDUCTIVE = {"prompt": "{right}{end}{left}", "constraints": "future", "future.whole_context": False}
_COUNTERFACTUAL = {"overlap.aligned": True, "mixing": 0.92}


class Delorean(LocalGenerator[DeloreanOptions]):
    """Alternates gradient steps on the logits with left-to-right passes that mix the model in (Qin et al. 2020)."""

    title = "DeLorean"
    options_type = DeloreanOptions
    differentiates = True
    needs_causal = True
    presets = {
        "fast": {"abductive": _ABDUCTIVE, "counterfactual": _COUNTERFACTUAL},
        "paper": {
            "": {"length": 15, "passes": 20, "backward_steps": "20", "step_size": 0.0003},
            "abductive": _ABDUCTIVE,
            "counterfactual": _COUNTERFACTUAL
            | {"passes": 10, "backward_steps": "5 8 10 15", "step_size": 0.0004, "max_tokens": 50},
        },
    }

    def check(self) -> None:
        super().check()
        if not self.constraints:
            raise InputError("delorean needs a constraint to follow. Choose a task that has one, or set constraints.")
        ranker = self.checkpoints.get("ranking_model")
        if ranker and config_of(ranker).get("model_type") != "bert":
            raise InputError(f"The ranking model {ranker.name!r} is no BERT, and so has no next-sentence head.")

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.delorean.algorithm import decode

        return decode(self, problem, seed, trace)
