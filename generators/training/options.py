"""The options of `evalhub train`, for each kind of helper model."""

from pydantic import Field

from metrics.base import Options

# The help of options that several kinds repeat, each with a default of its own.
_EPOCHS = "How many times training goes through the texts. The best epoch is kept."
_LEARNING_RATE = "AdamW's highest learning rate. It rises to this over a tenth of the steps, and then falls to 0."
_BATCH_SIZE = "How many texts each step of training learns from."
_HELD_OUT = "The share of texts that only the final score uses. As many again choose the best epoch."


class TrainingOptions(Options):
    """The options of the shared training loop."""

    epochs: int = Field(3, ge=1, le=100, description=_EPOCHS)
    learning_rate: float = Field(1e-4, gt=0, lt=1, description=_LEARNING_RATE)
    batch_size: int = Field(32, ge=1, description=_BATCH_SIZE)
    longest: int = Field(128, ge=8)
    """Training reads this many tokens of each text at most."""
    held_out: float = Field(0.1, gt=0, le=0.4, description=_HELD_OUT)
    seed: int = Field(0, ge=0)
    """The seed of the split, the order of the batches and any new weights."""


class TextOptions(TrainingOptions):
    """The options of a training that reads texts from a file."""

    text_column: str = ""
    """The column that holds the texts. By default it is the one named text or sentence."""


class LabelOptions(TextOptions):
    """The options of a training whose texts have labels."""

    label_column: str = ""
    """The column that holds the labels. By default it is the one named label or class, or else score or rating."""
    split_at: float | None = None
    """Turn numeric labels into two classes: those up to this value, and those above it."""
    class_names: str = Field("low,high", pattern=r"^[^,]+,[^,]+$")
    """The names of the two classes that split_at makes, with a comma between them."""


class ClassifierOptions(LabelOptions):
    """The options of `evalhub train classifier`."""

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The encoder that training starts from."""
    vocabulary: str = ""
    """A generator's model whose tokens the classifier should read, so that it can guide that model."""
    classes: bool | None = None
    """Treat the labels as classes. If this is unset, they are classes unless they are numbers of over two values."""


class DiscriminatorOptions(LabelOptions):
    """The options of `evalhub train discriminator`."""

    vocabulary: str = Field(min_length=1)
    """The generator's model that the discriminator will guide, and whose tokens and embeddings it takes."""
    words: bool = False
    """Predict which words a text will have, for topics and keywords. The texts then need no labels."""
    width: int = Field(256, ge=1, le=4096)
    """How many units each layer of the LSTM has."""
    layers: int = Field(1, ge=1, le=8)
    """How many layers the LSTM has."""
    epochs: int = Field(6, ge=1, le=100, description=_EPOCHS)
    learning_rate: float = Field(2e-3, gt=0, lt=1, description=_LEARNING_RATE)


class ReverseOptions(TextOptions):
    """The options of `evalhub train reverse-lm`."""

    model: str = "distilbert/distilgpt2"
    """The causal model that training starts from. It must have the generator's vocabulary."""
    epochs: int = Field(2, ge=1, le=100, description=_EPOCHS)
    learning_rate: float = Field(3e-4, gt=0, lt=1, description=_LEARNING_RATE)
    batch_size: int = Field(16, ge=1, description=_BATCH_SIZE)
    held_out: float = Field(0.05, gt=0, le=0.4, description=_HELD_OUT)


class RewriterOptions(TrainingOptions):
    """The options that STRAP's two models share."""

    model: str = "google/flan-t5-small"
    """The causal or encoder-decoder model that training starts from."""
    epochs: int = Field(2, ge=1, le=100, description=_EPOCHS)
    learning_rate: float = Field(3e-4, gt=0, lt=1, description=_LEARNING_RATE)
    batch_size: int = Field(16, ge=1, description=_BATCH_SIZE)
    longest: int = Field(50, ge=8)
    """Texts of more than this many tokens are left out."""
    held_out: float = Field(0.05, gt=0, le=0.4, description=_HELD_OUT)


class ParaphraserOptions(RewriterOptions):
    """The options of `evalhub train paraphraser`."""

    most_overlap: float = Field(0.8, gt=0, le=1)
    """Leave out a pair if a larger share of the paraphrase's words is in the source. STRAP has 0.5."""
    most_order: float = Field(1, ge=-1, le=1)
    """Leave out a pair if the order of its shared words has a larger Kendall's tau. STRAP has 0."""
    most_length_gap: int = Field(5, ge=0)
    """Leave out a pair if its two lengths differ by more than this many words."""


class InverseOptions(RewriterOptions, LabelOptions):
    """The options of `evalhub train inverse-paraphraser`."""

    paraphraser: str = Field(min_length=1)
    """The model that removes the style, which `evalhub train paraphraser` makes."""
    label: str = ""
    """Learn the style of the texts with this label. With none, learn that of all the texts, which need no labels."""
    top_p: float = Field(0.9, ge=0, le=1)
    """The size of the nucleus that the paraphraser samples from. With 0, it is greedy."""
