from functools import cached_property
from typing import TYPE_CHECKING

from pydantic import Field

from generators.base import Generator, GeneratorOptions, Trace
from generators.tasks import Problem
from generators.texts import Stop, fill, trimmed
from metrics.errors import InputError
from metrics.model_policy import find_endpoint

if TYPE_CHECKING:
    from metrics.judge.endpoint import EndpointClient

_STORY = "Reply with one sentence and nothing else."


class EndpointOptions(GeneratorOptions):
    endpoint: str = ""
    """One that the operator has named in models.toml."""
    model: str = ""
    """One of that endpoint's. Empty: its first."""
    temperature: float = Field(0, ge=0, le=2)
    top_p: float = Field(1, gt=0, le=1)
    stop: Stop = "end"
    """Keep the whole reply, or only its first line or sentence."""


class Endpoint(Generator[EndpointOptions]):
    """A chat model behind an OpenAI-compatible endpoint. It gets each item's seed, which not every server honours."""

    title = "Endpoint"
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
        }
    }

    def models(self) -> dict[str, str]:
        return {}

    def check(self) -> None:
        if not self.options.endpoint:
            raise InputError("Set endpoint to one that the operator has named in models.toml.")
        endpoint, model = find_endpoint(self.options.endpoint, self.options.model)
        # Stored with the run, so that it says which model wrote it.
        self.options, self.concurrency = self.options.model_copy(update={"model": model}), endpoint.concurrency
        super().check()

    @cached_property
    def _client(self) -> "EndpointClient":
        from metrics.judge.endpoint import EndpointClient

        name = self.options.endpoint
        return EndpointClient(name, *find_endpoint(name, self.options.model), self.options.max_tokens)

    def decode(self, problem: Problem, seed: int, trace: Trace) -> str:
        sampling = self.options.model_dump(include={"temperature", "top_p"})
        (reply,) = self._client.replies([fill(self.options.prompt, **problem.parts)], seed=seed, **sampling)
        return trimmed(reply.text, self.options.stop)
