"""COLD's options."""

from typing import Literal

from pydantic import Field

from generators.decoding.local import LocalOptions
from metrics.neural.base import ModelName

_NUMBER = r"\d+(\.\d+)?"


class ColdOptions(LocalOptions):
    """The defaults are those of the preset `fast`."""

    length: int = Field(11, ge=2, le=256)
    """How many tokens are optimised. The model completes the sentence. A rewrite takes its source's length if less."""
    chains: int = Field(8, ge=1, le=256)
    """How many soft sequences are optimised side by side. Each gives a candidate."""
    rounds: int = Field(1, ge=1, le=64)
    """How often that many chains are run."""
    steps: int = Field(20, ge=0, le=100_000)
    """How many steps of Langevin dynamics each chain takes."""
    learning_rate: float = Field(1, gt=0)
    """Adam's learning rate, for the steps on the logits."""
    epsilon: float = Field(3e-4, gt=0)
    """The epsilon in Adam's denominator. A large one keeps it from taking full steps on faint gradients."""
    noise: str = Field("0.3 <10 0.1", pattern=rf"^({_NUMBER} <\d+ )*{_NUMBER}$")
    """The standard deviation of the noise, by step: "1 <50 0.1" is 1 before step 50, and then 0.1."""
    top_k: int = Field(5, ge=0)
    """A token must be among the model's k likeliest, or one that a constraint asks for. 0 allows any."""
    left_to_right: float = Field(0.3, ge=0)
    """The weight of the model's fluency in the energy."""
    right_to_left: float = Field(0, ge=0)
    """The weight of the reverse model's fluency in the energy."""
    reverse_model: ModelName = ""
    """The right-to-left model, which `evalhub train reverse-lm` makes."""
    reverse_penalty: float = Field(1e4, ge=0)
    """How strongly the reverse model is kept from predicting the same token twice in a row."""
    start: Literal["samples", "soft"] = "samples"
    """Each chain starts from a sample's logits, or all from a run that feeds the model its own distributions."""
    vocabulary: int = Field(2000, ge=0)
    """Search only among so many tokens that the start makes likely, none of which ends a sentence. 0 searches all."""
    refresh: int = Field(4, ge=1)
    """Gradients that pass through a network are computed every so many steps, and reused in between."""
    complete_in_context: bool = True
    """Let the model see the prompt when it completes the sentence."""

    def noise_at(self, step: int) -> float:
        """The standard deviation of the noise that follows this step."""
        *stages, final_level = self.noise.replace("<", "").split()
        for level, end in zip(stages[::2], stages[1::2], strict=True):
            if step < int(end):
                return float(level)
        return float(final_level)
