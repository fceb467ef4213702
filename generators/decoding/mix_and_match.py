from typing import Any, Literal

from pydantic import Field

from generators import helpers
from generators.base import Generator, PartOptions, Trace
from generators.tasks import Problem
from metrics.errors import InputError
from metrics.neural.base import ModelName


class MixAndMatchOptions(PartOptions):
    model: ModelName = "distilbert/distilroberta-base"
    """A masked language model. An uncased one writes in lower case."""
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    """Lower precision is faster on hardware made for it, and changes outputs."""
    length: int = Field(12, ge=1, le=256)
    """In tokens, where there is no source to start from. The length never changes."""
    chains: int = Field(2, ge=1, le=256)
    sweeps: int = Field(2, ge=1, le=1000)
    """How often every position gets a proposal."""
    fluency: float = Field(1, ge=0)
    """The weight of the sum of the model's raw logits."""
    hamming: float = Field(10, ge=0)
    """The cost of each token that differs from the source."""
    delayed: bool = True
    """Test a proposal on the other terms before the costly fluency. The distribution sampled stays the same."""


_OWN: dict[str, Any] = {"model": MixAndMatchOptions.model_fields["model"].default}
_WEIGHTS = {"classifier": 30, "usim": 100, "wmd": 50, "keywords": 100, "topic": 60, "overlap": 50, "future": 30}
_PAPER = {
    "model": "google-bert/bert-base-uncased",
    "chains": 20,
    "sweeps": 15,
    "delayed": False,
    "classifier.raw_logit": True,
}


class MixAndMatch(Generator[MixAndMatchOptions]):
    """Metropolis-Hastings over tokens, with any constraints or metrics as energy (Mireshghallah et al. 2022)."""

    title = "Mix and Match"
    options_type = MixAndMatchOptions
    presets = {
        "fast": {"": _OWN | {f"{name}.weight": weight for name, weight in _WEIGHTS.items()}},
        "paper": {
            "": {f"{name}.weight": weight for name, weight in _WEIGHTS.items()} | _PAPER,
            "formality": {
                "constraints": "classifier,bertscore",
                "sweeps": 5,
                "hamming": 15,
                "classifier.weight": 140,
                "bertscore.weight": 300,
            },
            "style": {"constraints": "classifier", "sweeps": 8, "hamming": 50, "classifier.weight": 100},
            "sentiment": {"classifier.weight": 40},
            "topic": {"length": 20, "topic.weight": 60},
        },
    }

    def check(self) -> None:
        if "model" not in self.checkpoints or not helpers.is_masked(self.checkpoints["model"]):
            raise InputError("mix-and-match takes a masked language model, such as BERT or RoBERTa.")
        super().check()

    def load(self, generator: Generator[Any]) -> None:
        from generators.decoding.runtime.masked import MaskedModel
        from metrics.neural.runtime.loading import warm

        warm(MaskedModel, self.checkpoints["model"])

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.loops.mix_and_match import decode

        return decode(self, problem, seed, trace)
