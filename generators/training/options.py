from pydantic import Field

from metrics.base import Options


class TrainingOptions(Options):
    epochs: int = Field(3, ge=1, le=100)
    learning_rate: float = Field(1e-4, gt=0, lt=1)
    batch_size: int = Field(32, ge=1)
    longest: int = Field(128, ge=8)
    """Tokens of each text that training reads."""
    held_out: float = Field(0.1, gt=0, le=0.4)
    """The share of texts that only the final score uses. As many again choose the best epoch."""
    seed: int = Field(0, ge=0)


class TextOptions(TrainingOptions):
    text_column: str = ""
    """Default: text or sentence."""


class LabelOptions(TextOptions):
    label_column: str = ""
    """Default: label or class, else score or rating."""
    split_at: float | None = None
    """Turns numbers into two classes: up to this value, and above it."""
    class_names: str = Field("low,high", pattern=r"^[^,]+,[^,]+$")
    """The names of those two classes."""


class ClassifierOptions(LabelOptions):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The encoder to start from."""
    vocabulary: str = ""
    """A generator whose tokens the classifier should read, so that it can guide that generator."""
    classes: bool | None = None
    """Whether labels are classes. Unset: unless they are numbers with more than two values."""


class DiscriminatorOptions(LabelOptions):
    vocabulary: str = Field(min_length=1)
    """The generator that it will guide."""
    words: bool = False
    """Predict which words a text will have, for topics and keywords. The texts then need no labels."""
    width: int = Field(256, ge=1, le=4096)
    layers: int = Field(1, ge=1, le=8)
    epochs: int = Field(6, ge=1, le=100)
    learning_rate: float = Field(2e-3, gt=0, lt=1)


class ReverseOptions(TextOptions):
    model: str = "distilbert/distilgpt2"
    """The causal model to start from. It must have the generator's vocabulary."""
    epochs: int = Field(2, ge=1, le=100)
    learning_rate: float = Field(3e-4, gt=0, lt=1)
    batch_size: int = Field(16, ge=1)
    held_out: float = Field(0.05, gt=0, le=0.4)
    """The share of texts that only the final score uses. As many again choose the best epoch."""


class RewriterOptions(TrainingOptions):
    model: str = "google/flan-t5-small"
    """The causal or encoder-decoder model to start from."""
    epochs: int = Field(2, ge=1, le=100)
    learning_rate: float = Field(3e-4, gt=0, lt=1)
    batch_size: int = Field(16, ge=1)
    longest: int = Field(50, ge=8)
    """Texts of more tokens are left out."""
    held_out: float = Field(0.05, gt=0, le=0.4)
    """The share of texts that only the final score uses. As many again choose the best epoch."""


class ParaphraserOptions(RewriterOptions):
    most_overlap: float = Field(0.8, gt=0, le=1)
    """Leave out a pair if a larger share of the paraphrase's words is in the source. STRAP: 0.5."""
    most_order: float = Field(1, ge=-1, le=1)
    """Or if their shared words' order has a larger Kendall's tau. STRAP: 0."""
    most_length_gap: int = Field(5, ge=0)
    """Or if their lengths differ by more words."""


class InverseOptions(RewriterOptions, LabelOptions):
    paraphraser: str = Field(min_length=1)
    """The model that washes the style out, from `evalhub train paraphraser`."""
    label: str = ""
    """Learn the style of the texts with this label. Empty: of all, which then need no labels."""
    top_p: float = Field(0.9, ge=0, le=1)
    """How freely the paraphraser samples. 0 is greedy."""
