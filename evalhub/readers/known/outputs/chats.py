"""Chat messages and the ways in which a reply ends, as OpenAI's API and the tools around it write them."""

from typing import Any

from metrics.judge.finish_reasons import CUT_OFF_REASONS, FILTERED_REASONS, FINISHED_REASONS

from ...failures import CUT_OFF, FAILED, REFUSED, Failure
from .records import at, word_at


def content_text(content: Any, separator: str = "\n") -> str | None:
    """A message's text, without the parts that are reasoning or images. None if it has no text."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = [at(part, "text") for part in content if at(part, "type") in ("text", "output_text")]
    if not texts or not all(isinstance(text, str) for text in texts):
        return None
    return separator.join(texts)


def prompt_text(messages: list[Any]) -> str:
    """A lone message's text, or else a paragraph for each message that starts with its role."""
    texts = [content_text(at(message, "content")) or "" for message in messages]
    if len(messages) == 1:
        return texts[0]
    return "\n\n".join(f"{word_at(message, 'role')}: {text}" for message, text in zip(messages, texts, strict=True))


def failure_of(finish_reason: str) -> Failure | None:
    """None where the model finished its reply, or the file does not say."""
    reason = finish_reason.lower()
    if reason in FINISHED_REASONS:
        return None
    if reason in CUT_OFF_REASONS:
        return CUT_OFF
    return REFUSED if reason.startswith(FILTERED_REASONS) else FAILED
