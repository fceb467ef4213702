"""MuCoCO as a generator: its presets, and the checks that need no torch."""

from generators.base import Trace
from generators.decoding.local import LocalGenerator
from generators.decoding.mucoco.options import MucocoOptions
from generators.tasks import Problem

_PAPER = {
    "steps": 100,
    "learning_rate": 50,
    "clip": 0.05,
    "multiplier_rate": 2.5,
    "warm_up": 40,
    "start": "uniform",
    "length_spread": 0,
    "vocabulary": 0,
    "slack": None,
    "fallback": "greedy",
    "max_tokens": 50,
    "classifier.loose": 10,
    "usim.loose": 1,
    "usim.threshold": 0.25,
    "wmd.loose": 1,
}


class Mucoco(LocalGenerator[MucocoOptions]):
    """Minimises the negative log-likelihood under constraints, by damped Lagrange multipliers (Kumar et al. 2021)."""

    title = "MuCoCO"
    options_type = MucocoOptions
    differentiates = True
    presets = {"fast": {}, "paper": {"": _PAPER}}

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        from generators.decoding.mucoco.algorithm import decode

        return decode(self, problem, seed, trace)
