"""A chat model behind an OpenAI-compatible endpoint, and what counts as its output."""

import threading
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import Field

from generators.base import Generator, GeneratorOptions, Trace
from generators.failures import NoOutput
from generators.tasks import Problem
from generators.texts import Stop, end_of, fill, trimmed
from metrics.errors import InputError
from metrics.judge.completions import Completion, Fault
from metrics.judge.reasoning import starts_in_reasoning
from metrics.model_policy import find_endpoint

if TYPE_CHECKING:
    from metrics.judge.endpoint import EndpointClient

_STORY = "Reply with one sentence and nothing else."
# The reply to this shows whether the model's chat template opens its reasoning.
_PROBE = "Reply with the word OK."
_PROBE_TOKENS = 1500
_PROBING = threading.Lock()
_LEAVE_OUT = "set partial to true to leave such items out."
_REMEDIES = {
    Fault.REFUSED: f"Change the prompt or the model, or {_LEAVE_OUT}",
    Fault.NO_ANSWER: f"Try again, change the model, or {_LEAVE_OUT}",
    Fault.ERROR: f"Try again, or {_LEAVE_OUT}",
}


class EndpointOptions(GeneratorOptions):
    """The options of the generator `endpoint`."""

    max_tokens: int = Field(128, ge=1, le=32_768)
    """The most tokens that a reply may have, including the model's reasoning."""
    endpoint: str = ""
    """The endpoint to ask. It must be one that the operator has named in models.toml."""
    model: str = ""
    """Which of that endpoint's models to ask. If this is empty, it is the first."""
    temperature: float = Field(0, ge=0, le=2)
    """The temperature at which the server samples. With 0, it takes the likeliest tokens."""
    top_p: float = Field(1, gt=0, le=1)
    """Sample among the likeliest tokens that have this much probability."""
    stop: Stop = "end"
    """Keep the whole reply, or only its first line or sentence."""
    keep_cut_off: bool = False
    """Take an answer that reaches max_tokens as far as it got. Otherwise its item fails."""
    partial: bool = False
    """Store the system without the items that fail. Otherwise the run fails, and keeps the others for a retry."""


class Endpoint(Generator[EndpointOptions]):
    """A chat model behind an OpenAI-compatible endpoint. It gets each item's seed, which not every server honours."""

    title = "Endpoint"
    version = 2
    options_type = EndpointOptions
    guided = False
    presets = {
        "fast": {
            "": {"model": ""},
            "abductive": {"prompt": f"What happened in between? {_STORY}\n\nFirst: {{left}}\nLater: {{right}}"},
            "counterfactual": {
                "prompt": f"Change the sentence as little as it takes to follow the story. {_STORY}\n\n"
                "Story: {left}\nSentence: {source}"
            },
            "keywords": {"prompt": f"Use all these words. {_STORY}\n\nWords: {{keywords}}"},
            # These continue a text for so many tokens, and have no end to reach.
            "topic": {"keep_cut_off": True},
            "sentiment": {"keep_cut_off": True},
        }
    }

    def models(self) -> dict[str, str]:
        return {}

    def check(self) -> None:
        if not self.options.endpoint:
            raise InputError("Set endpoint to one that the operator has named in models.toml.")
        endpoint, model = find_endpoint(self.options.endpoint, self.options.model)
        # Stored with the run, so that it says which model wrote it.
        self.options = self.options.model_copy(update={"model": model})
        self.concurrency = endpoint.concurrency
        super().check()

    @property
    def allows_missing(self) -> bool:
        return self.options.partial

    def can_reuse(self, differing: Mapping[str, Any]) -> bool:
        harmless = {"partial"}
        kept_cut_off = differing.get("keep_cut_off", self.options.keep_cut_off)
        # To keep the samples that ended early, and draw only the others again, would favour short ones.
        if not kept_cut_off and self.options.temperature == 0:
            harmless.add("keep_cut_off")
            if differing.get("max_tokens", 0) < self.options.max_tokens:
                harmless.add("max_tokens")
        return differing.keys() <= harmless

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        prompt = fill(self.options.prompt, **problem.parts)
        (completion,) = self._client.complete(
            [prompt], self._is_output, seed=seed, temperature=self.options.temperature, top_p=self.options.top_p
        )
        if not self._is_output(completion):
            raise NoOutput(completion.detail, self._remedy(completion))
        return trimmed(completion.answer, self.options.stop)

    def _is_output(self, completion: Completion) -> bool:
        if completion.fault != Fault.CUT_OFF:
            return not completion.fault
        ended_before_the_cut = end_of(completion.answer, self.options.stop) is not None
        return (ended_before_the_cut or self.options.keep_cut_off) and self._reached_answer(completion)

    def _remedy(self, completion: Completion) -> str:
        if completion.fault and completion.fault in _REMEDIES:
            return _REMEDIES[completion.fault]
        raise_limit = f"Raise max_tokens from {self.options.max_tokens:,}"
        if self.options.keep_cut_off or not completion.answer.strip():
            return f"{raise_limit}, since the model's reasoning counts towards it."
        return f"{raise_limit}, or set keep_cut_off to true to take an answer as far as it got."

    def _reached_answer(self, completion: Completion) -> bool:
        """Where the chat template opens the reasoning, a reply that is cut off inside it looks like an answer."""
        if not completion.answer.strip():
            return False
        reasoning_was_closed = completion.answer != completion.content
        if reasoning_was_closed:
            return True
        with _PROBING:
            return not self._starts_in_reasoning

    @cached_property
    def _starts_in_reasoning(self) -> bool:
        """Whether replies begin inside the model's reasoning, going by one whole reply, which the cache keeps."""
        client = self._connect(_PROBE_TOKENS)
        (completion,) = client.complete([_PROBE], lambda reply: not reply.fault, temperature=0)
        if completion.fault == Fault.ERROR:
            raise NoOutput(completion.detail, _REMEDIES[Fault.ERROR])
        return starts_in_reasoning(completion.content)

    @cached_property
    def _client(self) -> "EndpointClient":
        return self._connect(self.options.max_tokens)

    def _connect(self, max_tokens: int) -> "EndpointClient":
        from metrics.judge.endpoint import EndpointClient

        endpoint, model = find_endpoint(self.options.endpoint, self.options.model)
        return EndpointClient(self.options.endpoint, endpoint, model, max_tokens)
