from pydantic import Field

from metrics.base import Options


class ClassifierOptions(Options):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The encoder to start from."""
    text_column: str = ""
    """Default: text or sentence."""
    label_column: str = ""
    """Default: label or class, else score or rating."""
    classes: bool | None = None
    """Whether labels are classes. Unset: unless they are numbers with more than two values."""
    epochs: int = Field(3, ge=1, le=100)
    learning_rate: float = Field(1e-4, gt=0, lt=1)
    batch_size: int = Field(32, ge=1)
    longest: int = Field(128, ge=8)
    """Tokens of each text that training reads."""
    held_out: float = Field(0.1, gt=0, le=0.4)
    """The share of texts that only the final score uses. As many again choose the best epoch."""
    seed: int = Field(0, ge=0)
