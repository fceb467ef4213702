"""Mix and Match as a generator: its presets, and the checks that need no torch."""

from typing import Any

from generators import helpers
from generators.base import Generator, Trace
from generators.decoding.mix_and_match.options import DEFAULT_MODEL, MixAndMatchOptions
from generators.tasks import Problem
from metrics.errors import InputError

_WEIGHTS: dict[str, Any] = {
    "classifier.weight": 30,
    "usim.weight": 100,
    "wmd.weight": 50,
    "keywords.weight": 100,
    "topic.weight": 60,
    "overlap.weight": 50,
    "future.weight": 30,
}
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
        # The model is named again, since a task's own is no masked model.
        "fast": {"": {"model": DEFAULT_MODEL} | _WEIGHTS},
        "paper": {
            "": _WEIGHTS | _PAPER,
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
        from generators.runtime.masked import MaskedModel
        from metrics.neural.runtime.loading import load_cached

        load_cached(MaskedModel, self.checkpoints["model"])

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.mix_and_match.algorithm import decode

        return decode(self, problem, seed, trace)
