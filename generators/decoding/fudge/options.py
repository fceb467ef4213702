"""FUDGE's options."""

from pydantic import Field

from generators.decoding.local import LocalOptions
from metrics.neural.base import ModelName


class FudgeOptions(LocalOptions):
    """The tasks' presets set `label`, `strength` and `top_k`."""

    discriminator_model: ModelName = ""
    """The future discriminator, which `evalhub train discriminator` makes."""
    label: str = ""
    """The class to steer to. A discriminator of words has none, and steers to the topic's words or the keywords."""
    strength: float = Field(1, ge=0)
    """The weight of the discriminator's log-probability."""
    candidates: int = Field(200, ge=1, le=5000)
    """How many of the model's likeliest tokens the discriminator weighs at each step."""
    top_k: int = Field(1, ge=1)
    """Sample among so many of the best candidates. With 1, decoding is greedy."""
