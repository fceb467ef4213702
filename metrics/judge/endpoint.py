"""Chat models behind an OpenAI-compatible endpoint that the operator has named."""

import json
import math
import os
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import openai

from metrics.disk_cache import DiskCache, cache_key
from metrics.errors import InputError
from metrics.judge import spending
from metrics.judge.prompts import Prompt
from metrics.judge.replies import Reply
from metrics.model_policy import Endpoint

_REPLIES = DiskCache("judge-replies")
# For the verdict itself, and for what a chat template adds to a prompt.
_VERDICT_TOKENS, _TEMPLATE_TOKENS = 24, 100


class EndpointClient:
    """Keeps every reply, and stays within the endpoint's spending caps."""

    def __init__(self, name: str, endpoint: Endpoint, model: str, most_tokens: int) -> None:
        if endpoint.key_variable and not os.environ.get(endpoint.key_variable):
            raise InputError(f"The key of the endpoint {name!r} is not set where the work runs.")
        # Always given, or the client would send OPENAI_API_KEY to whichever server this is.
        self._key = os.environ[endpoint.key_variable] if endpoint.key_variable else "no-key"
        # The client waits as Retry-After says, and else backs off.
        self._client = openai.OpenAI(
            base_url=endpoint.url, api_key=self._key, timeout=endpoint.timeout, max_retries=endpoint.retries
        )
        self._name, self._endpoint, self._model = name, endpoint, model
        self._most_tokens = most_tokens
        self._used: Counter[str] = Counter()
        self._lock = threading.Lock()

    def replies(self, prompts: Sequence[str], **parameters: Any) -> list[Reply]:
        requests = [self._request(prompt, parameters) for prompt in prompts]
        keys = [cache_key(self._endpoint.url, request) for request in requests]
        stored = dict(zip(keys, _REPLIES.get(keys), strict=True))
        missing = {key: request for key, request in zip(keys, requests, strict=True) if not stored[key]}
        self._used["cached"] += len(keys) - len(missing)
        # After a failure, requests that are under way still finish and are stored.
        with ThreadPoolExecutor(self._endpoint.concurrency) as pool:
            stored |= zip(missing, pool.map(self._fetch, missing, missing.values()), strict=True)
        return [Reply(*json.loads(stored[key] or b"")) for key in keys]

    def usage(self) -> str:
        used = self._used
        price = spending.cost(self._endpoint, used["prompt"], used["completion"])
        return (
            f"{self._name}: {used['requests']:,} requests, {used['prompt']:,} prompt and {used['completion']:,} "
            f"completion tokens{f', costing {price:.4f}' if price else ''}; {used['cached']:,} replies from the cache."
        )

    def _request(self, prompt: str, wanted: dict[str, Any]) -> dict[str, Any]:
        ours = wanted | {"max_tokens": self._most_tokens}
        parameters = {key: value for key, value in ours.items() if key not in self._endpoint.omit}
        messages = [{"role": "user", "content": prompt}]
        return {"model": self._model, "messages": messages, "extra_body": parameters | self._endpoint.parameters}

    def _fetch(self, key: bytes, request: dict[str, Any]) -> bytes:
        limits = (request["extra_body"].get(name, 0) for name in ("max_tokens", "max_completion_tokens"))
        # No token is shorter than a byte.
        booked = len(request["messages"][0]["content"].encode()) + _TEMPLATE_TOKENS, max(self._most_tokens, *limits)
        spending.book(self._name, self._endpoint, *booked, capped=True)
        try:
            response = self._client.chat.completions.create(**request)
        except openai.APIError as error:
            # A request that timed out may still be charged for.
            if not isinstance(error, openai.APITimeoutError):
                spending.book(self._name, self._endpoint, -booked[0], -booked[1], capped=False)
            raise InputError(f"The endpoint {self._name!r} {self._describe(error)} Replies so far are kept.") from None
        if not getattr(response, "choices", None):
            raise InputError(f"The endpoint {self._name!r} did not answer with a chat completion.")
        reply = json.dumps(_as_reply(response.choices[0])).encode()
        _REPLIES.put({key: reply})
        used = (response.usage.prompt_tokens, response.usage.completion_tokens) if response.usage else booked
        spending.book(self._name, self._endpoint, used[0] - booked[0], used[1] - booked[1], capped=False)
        with self._lock:
            self._used.update(requests=1, prompt=used[0], completion=used[1])
        return reply

    def _describe(self, error: openai.APIError) -> str:
        if not isinstance(error, openai.APIStatusError):
            return "timed out." if isinstance(error, openai.APITimeoutError) else "could not be reached."
        # Servers quote parts of a key that they refuse.
        if error.status_code in (401, 403):
            return "refused its key."
        return f"answered {error.status_code}: {error.response.text.replace(self._key, '***')[:300].strip()}"


class EndpointJudge(EndpointClient):
    def __init__(self, name: str, endpoint: Endpoint, model: str, reasoning_tokens: int) -> None:
        super().__init__(name, endpoint, model, reasoning_tokens + _VERDICT_TOKENS)

    def ask(self, prompts: Sequence[Prompt]) -> list[tuple[Reply, bool]]:
        replies = self.replies([prompt.text for prompt in prompts], temperature=0, logprobs=True, top_logprobs=20)
        return [(reply, False) for reply in replies]


def _as_reply(choice: Any) -> Reply:
    tokens = [
        (token.token, [(other.token, math.exp(other.logprob)) for other in token.top_logprobs or ()])
        for token in (choice.logprobs.content or () if choice.logprobs else ())
    ]
    return Reply(choice.message.content or "", tokens, finished=choice.finish_reason != "length")
