"""The options of training on long documents."""

from typing import Any, Literal

from pydantic import Field, model_validator

from generators.tasks import GPT2
from generators.training.options import TrainingOptions
from metrics.base import Options
from metrics.neural.base import ModelName

HELD_OUT = 0.12
# The order probe is given sentences that are so far apart.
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
    """The options of `evalhub train document-lm` and `ilm`, and of Time Control's decoder."""

    preset: Literal["small", "paper"] = "small"
    """With `paper`, the defaults are GPT-2, 10 epochs of all documents, and 100 of an encoder with pinned ends."""
    decoder_model: ModelName = Field("distilbert/distilgpt2", min_length=1)
    """The causal model that is fine-tuned as the decoder."""
    decoder_epochs: int = Field(1, ge=1, le=100)
    """How many times the decoder goes through its documents. The best epoch is kept."""
    decoder_tokens: int = Field(350_000, ge=0)
    """The decoder learns from a random choice of documents with about this many tokens. With 0, it learns from all."""
    decoder_learning_rate: float = Field(3e-4, gt=0, lt=1)
    """AdamW's highest learning rate for the decoder."""
    batch_tokens: int = Field(800, ge=1, le=1_000_000)
    """About how many tokens each of the decoder's steps learns from."""
    window: int = Field(1024, ge=64, le=32_768)
    """How many tokens the decoder reads at once, if its model takes that many."""
    held_out: float = Field(HELD_OUT, gt=0, le=0.4)
    """The share of documents that only the final scores use. As many again choose the best epoch."""
    seed: int = Field(0, ge=0, lt=2**31)
    """The seed of the new weights and the batches. It does not change which documents are held out."""

    @model_validator(mode="before")
    @classmethod
    def _preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        preset = _PAPER if given.get("preset") == "paper" else {}
        return {key: value for key, value in preset.items() if key in cls.model_fields} | dict(given)

    def models(self) -> dict[str, str]:
        """The base models that the training needs, by option."""
        return {"decoder_model": self.decoder_model}

    def for_loop(self, epochs: int, learning_rate: float, batch_size: int) -> TrainingOptions:
        """The options with which the shared training loop trains the encoder or the decoder."""
        return TrainingOptions.model_validate(
            {"epochs": epochs, "learning_rate": learning_rate, "batch_size": batch_size, "seed": self.seed}
        )


class TimeControlOptions(DecoderOptions):
    """The options of `evalhub train time-control`, which add those of the encoder."""

    decoder: bool = True
    """Train the decoder too. The encoder alone serves the coherence metric and the trajectories."""
    model: ModelName = Field(GPT2, min_length=1)
    """The frozen model that gives each sentence its features. It can be any encoder or causal model."""
    pooling: Literal["mean", "first"] = "mean"
    """Average the last layer over the tokens, or take the first token's, as SimCSE does."""
    objective: Literal["bridge", "motion", "implicit", "vae", "raw"] = "bridge"
    """Train with Time Control's loss, or as a baseline: Brownian motion, implicit dynamics, a VAE, or raw features."""
    dimensions: int = Field(16, ge=2, le=256)
    """How many numbers each sentence's latent has."""
    pinning: Literal["clock", "ends", "none"] = "clock"
    """With `clock`, the first coordinate is pulled to t/T. With `ends`, the first latent goes to 0, the last to ±1."""
    clock_weight: float = Field(100, gt=0, le=10_000)
    """The weight of the pull towards t/T, beside the contrastive loss."""
    width: int = Field(256, ge=1, le=4096)
    """How many units each of the encoder's two hidden layers has."""
    dropout: float = Field(0.4, ge=0, lt=1)
    """The share of the inputs to the encoder's hidden layers that is dropped in training."""
    epochs: int = Field(20, ge=1, le=100)
    """How many times the encoder goes through the documents. The best epoch is kept."""
    learning_rate: float = Field(2e-3, gt=0, lt=1)
    """AdamW's highest learning rate for the encoder."""
    batch_size: int = Field(16, ge=1, le=1024)
    """How many documents each of the encoder's steps learns from."""
    headings: int = Field(20, ge=0, le=200)
    """A plan also says where this many of the commonest headings stand. With 0, the decoder has the latents alone."""
    latent_noise: float = Field(0.5, ge=0, le=10)
    """The deviation of noise on the latents that the decoder learns from, since a plan is never a real sentence's."""

    def models(self) -> dict[str, str]:
        models = {"model": self.model}
        if self.decoder:
            models |= super().models()
        return models


# The kinds of training on long documents, each with its options.
KINDS: dict[str, type[DecoderOptions]] = {
    "time-control": TimeControlOptions,
    "document-lm": DecoderOptions,
    "ilm": DecoderOptions,
}


def default_models() -> set[str]:
    """The base models of either preset, which a web user may train from without the operator's listing them."""
    names: set[str] = set()
    for preset in ("small", "paper"):
        names.update(TimeControlOptions.model_validate({"preset": preset}).models().values())
    return names
