"""Known formats of outputs, items and references: a module for each tool, and its line here."""

from ..description import KnownFormat
from . import harness, openai_batch

FORMATS: tuple[KnownFormat, ...] = (
    harness.SAMPLES,
    openai_batch.CHAT_COMPLETIONS,
    openai_batch.COMPLETIONS,
)
