from typing import Any, Literal

from pydantic import Field, model_validator

from generators.tasks import GPT2
from generators.training.options import TrainingOptions
from metrics.base import Options
from metrics.neural.base import ModelName

HELD_OUT = 0.12
# Of the order probe.
DISTANCES = (5, 10)
_PAPER = {
    "decoder_model": GPT2,
    "decoder_epochs": 10,
    "decoder_tokens": 0,
    "decoder_learning_rate": 5e-5,
    "epochs": 100,
    "pinning": "ends",
    "latent_noise": 0,
}


class DecoderOptions(Options):
    preset: Literal["small", "paper"] = "small"
    """`paper` makes the defaults GPT-2, 10 epochs of all documents, and 100 of an encoder with pinned ends."""
    decoder_model: ModelName = Field("distilbert/distilgpt2", min_length=1)
    """The causal model to fine-tune."""
    decoder_epochs: int = Field(1, ge=1, le=100)
    decoder_tokens: int = Field(350_000, ge=0)
    """The decoder learns from a random choice of documents with about this many tokens. 0: from all."""
    decoder_learning_rate: float = Field(3e-4, gt=0, lt=1)
    batch_tokens: int = Field(800, ge=1, le=1_000_000)
    """About how many tokens each of the decoder's steps learns from."""
    window: int = Field(1024, ge=64, le=32_768)
    """How many tokens the decoder reads at once, if its model takes that many."""
    held_out: float = Field(HELD_OUT, gt=0, le=0.4)
    """The share of documents that only the final scores use. As many again choose the best epoch."""
    seed: int = Field(0, ge=0, lt=2**31)
    """It does not change which documents are held out."""

    @model_validator(mode="before")
    @classmethod
    def _preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        preset = _PAPER if given.get("preset") == "paper" else {}
        return {key: value for key, value in preset.items() if key in cls.model_fields} | dict(given)

    def models(self) -> dict[str, str]:
        return {"decoder_model": self.decoder_model}

    def stage(self, epochs: int, rate: float, batch_size: int) -> TrainingOptions:
        return TrainingOptions.model_validate(
            {"epochs": epochs, "learning_rate": rate, "batch_size": batch_size, "seed": self.seed}
        )


class TimeControlOptions(DecoderOptions):
    decoder: bool = True
    """Train the decoder too. The encoder alone serves the coherence metric and the trajectories."""
    model: ModelName = Field(GPT2, min_length=1)
    """The frozen model that gives each sentence its features: any encoder or causal model."""
    pooling: Literal["mean", "first"] = "mean"
    """Average the last layer over the tokens, or take the first token's, as SimCSE does."""
    objective: Literal["bridge", "motion", "implicit", "vae", "raw"] = "bridge"
    """Time Control's loss, or a baseline: Brownian motion, implicit dynamics, a VAE, or the features as they are."""
    dimensions: int = Field(16, ge=2, le=256)
    pinning: Literal["clock", "ends", "none"] = "clock"
    """`clock` pulls the bridge's first coordinate towards t/T. `ends` pulls the first latent to 0, the last to ±1."""
    clock_weight: float = Field(100, gt=0, le=10_000)
    width: int = Field(256, ge=1, le=4096)
    """Of the network's two hidden layers."""
    dropout: float = Field(0.4, ge=0, lt=1)
    epochs: int = Field(20, ge=1, le=100)
    learning_rate: float = Field(2e-3, gt=0, lt=1)
    batch_size: int = Field(16, ge=1, le=1024)
    """Documents."""
    headings: int = Field(20, ge=0, le=200)
    """A plan also says where this many of the commonest headings stand. 0: the decoder has the latents alone."""
    latent_noise: float = Field(0.5, ge=0, le=10)
    """The deviation of noise on the latents that the decoder learns from, since a plan is never a real sentence's."""

    def models(self) -> dict[str, str]:
        return {"model": self.model} | (super().models() if self.decoder else {})


KINDS: dict[str, type[DecoderOptions]] = {
    "time-control": TimeControlOptions,
    "document-lm": DecoderOptions,
    "ilm": DecoderOptions,
}


def default_models() -> set[str]:
    presets = (TimeControlOptions.model_validate({"preset": preset}) for preset in ("small", "paper"))
    return {name for options in presets for name in options.models().values()}
