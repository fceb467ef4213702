"""Reading what an OpenAI-compatible server sends back. Status 200 does not mean that the model answered."""

import json
import math
import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from metrics.judge.finish_reasons import CUT_OFF_REASONS, FILTERED_REASONS, FINISHED_REASONS
from metrics.judge.reasoning import without_reasoning
from metrics.judge.replies import TokenProbabilities

# Values of an error's `code`.
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
# JSON can escape one half of a surrogate pair, which no database stores.
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


class Fault(StrEnum):
    """Why a completion holds no whole answer."""

    CUT_OFF = "cut off"
    REFUSED = "refused"
    NO_ANSWER = "no answer"
    ERROR = "error"
    # From a cache entry that does not say how the reply ended.
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Completion:
    """One reply of a chat model. The cache of replies stores its fields under these names."""

    # The text as it came, and the same without the model's reasoning.
    content: str = ""
    answer: str = ""
    tokens: TokenProbabilities = ()
    fault: Fault | None = None
    # What the server said about the fault.
    detail: str = ""


class Usage(NamedTuple):
    """The tokens that one request is charged for."""

    prompt: int
    completion: int


# The parts of OpenAI's response that we read.


class _Alternative(BaseModel):
    token: str
    logprob: float | None = None


class _Token(BaseModel):
    token: str
    top_logprobs: list[_Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class _Message(BaseModel):
    # Mistral sends a list, with parts of the type "thinking" among those of text.
    content: str | list[_Part] | None = None
    refusal: str | None = None
    # llama.cpp and DeepSeek use the first name, and OpenRouter the second. vLLM has used both.
    reasoning_content: Any = None
    reasoning: Any = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None
    error: Any = None


class _Choices(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _Usage(BaseModel):
    prompt_tokens: int
    completion_tokens: int | None = None
    total_tokens: int | None = None


def read_completion(body: str, prompt: str) -> Completion:
    """The completion in the body of a response with status 200."""
    try:
        response = json.loads(body)
        if isinstance(response, dict) and response.get("error"):
            return _read_error(response["error"])
        choice = _Choices.model_validate(response).choices[0]
    except ValueError:
        return Completion(fault=Fault.ERROR, detail="did not answer with a chat completion.")
    return _read_error(choice.error) if choice.error else _read_choice(choice, prompt)


def read_usage(body: str) -> Usage | None:
    """The tokens of the prompt and of the completion, if the server counted both."""
    try:
        usage = _Usage.model_validate(json.loads(body)["usage"])
    except (ValueError, KeyError, TypeError):
        return None
    if usage.completion_tokens is None and usage.total_tokens is None:
        return None
    # Some servers count the reasoning only in the total.
    beyond_prompt = (usage.total_tokens or 0) - usage.prompt_tokens
    return Usage(usage.prompt_tokens, max(usage.completion_tokens or 0, beyond_prompt))


def is_filtered(error: Any) -> bool:
    """Whether an error object comes from a content filter. OpenRouter's moderation gives reasons in place of a code."""
    if not isinstance(error, dict):
        return False
    metadata = error.get("metadata")
    return error.get("code") in _FILTER_CODES or (isinstance(metadata, dict) and "reasons" in metadata)


def _read_error(error: Any) -> Completion:
    message = error.get("message", error) if isinstance(error, dict) else error
    fault = Fault.REFUSED if is_filtered(error) else Fault.ERROR
    return Completion(fault=fault, detail=f"reported: {message}")


def _parts_of(message: _Message) -> list[_Part]:
    if isinstance(message.content, str):
        return [_Part(text=message.content)]
    return message.content or []


def _read_choice(choice: _Choice, prompt: str) -> Completion:
    message = choice.message or _Message()
    parts = _parts_of(message)
    texts = [part.text for part in parts if part.type in ("text", "output_text") and part.text is not None]
    content = "".join(texts)
    reasoning = str(message.reasoning_content or message.reasoning or "").strip()
    # Some servers repeat unfinished reasoning as the content.
    repeats_reasoning = reasoning and content.strip() == reasoning
    answer = "" if repeats_reasoning else without_reasoning(content, prompt)
    completion = Completion(content, answer, _read_tokens(choice))

    reason = (choice.finish_reason or "").lower()
    refusal = message.refusal or "".join(part.refusal or "" for part in parts)
    if refusal:
        return replace(completion, fault=Fault.REFUSED, detail=f"refused: {refusal}")
    if reason.startswith(FILTERED_REASONS):
        return replace(completion, fault=Fault.REFUSED, detail="filtered the reply.")
    if reason not in FINISHED_REASONS + CUT_OFF_REASONS:
        return replace(completion, fault=Fault.ERROR, detail=f"ended the reply with finish_reason {reason!r}.")
    if _HALF_CHARACTER.search(answer):
        return Completion(fault=Fault.ERROR, detail="sent text that is not valid Unicode.")

    has_reasoned = bool(reasoning) or answer != content or len(texts) < len(parts)
    if reason in CUT_OFF_REASONS:
        detail = "cut the reply off." if answer.strip() else "cut the reply off before the answer began."
        return replace(completion, fault=Fault.CUT_OFF, detail=detail)
    if has_reasoned and not answer.strip():
        return replace(completion, fault=Fault.NO_ANSWER, detail="sent reasoning, but no answer.")
    if not texts:
        return replace(completion, fault=Fault.NO_ANSWER, detail="sent no text.")
    return completion


def _read_tokens(choice: _Choice) -> TokenProbabilities:
    def alternatives(token: _Token) -> list[tuple[str, float]]:
        # JSON cannot hold minus infinity, so a token that could not have come may have null.
        possible = token.top_logprobs or []
        return [(other.token, math.exp(other.logprob)) for other in possible if other.logprob is not None]

    tokens = choice.logprobs.content if choice.logprobs else None
    return [(token.token, alternatives(token)) for token in tokens or []]
