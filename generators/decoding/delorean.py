from pydantic import Field

from generators.base import Trace
from generators.decoding.local import LocalGenerator, LocalOptions
from generators.tasks import Problem
from metrics.errors import InputError
from metrics.neural.base import ModelName
from metrics.neural.trained import config_of


class DeloreanOptions(LocalOptions):
    length: int = Field(12, ge=1, le=256)
    """How many positions are optimised. A rewrite takes its source's length."""
    passes: int = Field(3, ge=1, le=1000)
    backward_steps: str = Field("2", pattern=r"^\d{1,3}( \d{1,3}){0,9}$")
    """In each pass. With several numbers, the candidates of a run for each are pooled."""
    step_size: float = Field(0.003, gt=0)
    """As a share of the norm of all the logits."""
    mixing: float = Field(0.88, ge=0, le=1)
    """The model's share of the logits in a forward pass."""
    ranking_model: ModelName = "google-bert/bert-base-cased"
    """A BERT, whose next-sentence head chooses among the passes. Empty: rank as best-of-n does."""


_ABDUCTIVE = {"prompt": "{right}{end}{left}", "constraints": "future", "future.whole_context": False}
_COUNTERFACTUAL = {"overlap.aligned": True, "mixing": 0.92}


class Delorean(LocalGenerator[DeloreanOptions]):
    """Alternates gradient steps on the logits with left-to-right passes that mix the model in (Qin et al. 2020)."""

    title = "DeLorean"
    options_type = DeloreanOptions
    differentiates = needs_causal = True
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
        if (ranker := self.checkpoints.get("ranking_model")) and config_of(ranker).get("model_type") != "bert":
            raise InputError(f"The ranking model {ranker.name!r} is no BERT, and so has no next-sentence head.")

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.loops.delorean import decode

        return decode(self, problem, seed, trace)
