"""Chat models behind an OpenAI-compatible endpoint that the operator has named."""

import json
import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from requests import RequestException, Response

from metrics.disk_cache import DiskCache, cache_key
from metrics.errors import InputError
from metrics.judge import spending
from metrics.judge.completions import Completion, Fault, Usage, is_filtered, read_completion, read_usage
from metrics.judge.prompts import Prompt
from metrics.judge.reasoning import without_reasoning
from metrics.judge.replies import ALTERNATIVES, Reply
from metrics.judge.transport import ChatTransport, has_timed_out
from metrics.model_policy import Endpoint

_REPLIES = DiskCache("judge-replies")
# For the verdict itself, and for what a chat template adds to a prompt.
_VERDICT_TOKENS = 24
_TEMPLATE_TOKENS = 100
# Statuses that one prompt can cause, as by its length. For that llama.cpp has also answered 500.
_ABOUT_THE_PROMPT = (400, 413, 422, 500)
_KEY_REFUSED = (401, 403)
_LONGEST_CAUSE = 300
_KEPT = "Replies so far are kept."
_FINAL_VERDICT = re.compile(r"(?:Score:[\s*]*\d|Better:[\s*]*(?:Text )?[AB])[\s*.]*\Z")

# Whether a completion is worth keeping.
Usable = Callable[[Completion], bool]


class EndpointClient:
    """Keeps every good reply, and stays within the endpoint's spending caps."""

    def __init__(self, name: str, endpoint: Endpoint, model: str, most_tokens: int) -> None:
        if endpoint.key_variable and not os.environ.get(endpoint.key_variable):
            raise InputError(f"The key of the endpoint {name!r} is not set where the work runs.")
        self._key = os.environ[endpoint.key_variable] if endpoint.key_variable else "no-key"
        self._transport = ChatTransport(endpoint, self._key)
        self._name = name
        self._endpoint = endpoint
        self._model = model
        self._most_tokens = most_tokens
        self._used: Counter[str] = Counter()
        self._lock = threading.Lock()

    def complete(self, prompts: Sequence[str], usable: Usable, **parameters: Any) -> list[Completion]:
        """A completion for each prompt, perhaps with a fault. `parameters` go into each request.

        Only those that are `usable` go into the cache, or come out of it. Raises an InputError where no other prompt
        would fare better.
        """
        requests = [self._request(prompt, parameters) for prompt in prompts]
        keys = [cache_key(self._endpoint.url, request) for request in requests]
        found = {}
        for key, prompt, entry in zip(keys, prompts, _REPLIES.get(keys), strict=True):
            if not entry:
                continue
            completion = _from_cache(entry, prompt)
            if usable(completion):
                found[key] = completion
        missing = {key: request for key, request in zip(keys, requests, strict=True) if key not in found}
        self._used["cached"] += len(keys) - len(missing)

        def fetch_and_keep(key: bytes) -> Completion:
            completion = self._fetch(missing[key])
            if usable(completion):
                _REPLIES.put({key: json.dumps(vars(completion)).encode()})
            return completion

        # After a failure, requests that are under way still finish and are stored.
        with ThreadPoolExecutor(self._endpoint.concurrency) as pool:
            found.update(zip(missing, pool.map(fetch_and_keep, missing), strict=True))
        return [found[key] for key in keys]

    def usage(self) -> str:
        """One sentence on this client's requests, tokens and cost."""
        used = self._used
        price = spending.cost(self._endpoint, used["prompt"], used["completion"])
        costing = f", costing {price:.4f}" if price else ""
        return (
            f"{self._name}: {used['requests']:,} requests, {used['prompt']:,} prompt and {used['completion']:,} "
            f"completion tokens{costing}; {used['cached']:,} replies from the cache."
        )

    def _request(self, prompt: str, wanted: dict[str, Any]) -> dict[str, Any]:
        """What is sent, in the shape that stored replies have as their key."""
        ours = wanted | {"max_tokens": self._most_tokens}
        parameters = {key: value for key, value in ours.items() if key not in self._endpoint.omit}
        messages = [{"role": "user", "content": prompt}]
        return {"model": self._model, "messages": messages, "extra_body": parameters | self._endpoint.parameters}

    def _fetch(self, request: dict[str, Any]) -> Completion:
        """Book the most that the request can cost, send it, and correct the booking."""
        prompt = request["messages"][0]["content"]
        limits = (request["extra_body"].get(name, 0) for name in ("max_tokens", "max_completion_tokens"))
        # No token is shorter than a byte.
        booked = Usage(len(prompt.encode()) + _TEMPLATE_TOKENS, max(self._most_tokens, *limits))
        spending.book(self._name, self._endpoint, booked.prompt, booked.completion, capped=True)
        try:
            response = self._transport.post(
                {"model": request["model"], "messages": request["messages"], **request["extra_body"]}
            )
        except RequestException as error:
            # A request that timed out may still be charged for.
            if has_timed_out(error):
                raise self._failure("timed out.") from None
            self._refund(booked)
            raise self._failure("could not be reached.") from None
        if not response.ok:
            self._refund(booked)
            return self._rejection(response)
        body = response.text
        used = read_usage(body) or booked
        spending.book(
            self._name, self._endpoint, used.prompt - booked.prompt, used.completion - booked.completion, capped=False
        )
        with self._lock:
            self._used.update(requests=1, prompt=used.prompt, completion=used.completion)
        completion = read_completion(body, prompt)
        return replace(completion, detail=self._sentence(completion.detail)) if completion.fault else completion

    def _refund(self, booked: Usage) -> None:
        spending.book(self._name, self._endpoint, -booked.prompt, -booked.completion, capped=False)

    def _rejection(self, response: Response) -> Completion:
        """The fault of one prompt. One that would meet any prompt is raised."""
        if is_filtered(_error_object(response)):
            return Completion(fault=Fault.REFUSED, detail=self._sentence("filtered the prompt."))
        if response.status_code in _KEY_REFUSED:
            # Servers quote parts of a key that they refuse.
            raise self._failure("refused its key.")
        cause = f"answered {response.status_code}: {response.text}"
        if response.status_code in _ABOUT_THE_PROMPT:
            return Completion(fault=Fault.ERROR, detail=self._sentence(cause))
        raise self._failure(cause)

    def _failure(self, cause: str) -> InputError:
        return InputError(f"{self._sentence(cause)} {_KEPT}")

    def _sentence(self, cause: str) -> str:
        """Short, on one line and without the key, since a cause may quote the server."""
        shortened = cause.replace(self._key, "***")[:_LONGEST_CAUSE]
        printable = "".join(character if character.isprintable() else " " for character in shortened)
        return f"The endpoint {self._name!r} {printable.rstrip('. ')}."


class EndpointJudge(EndpointClient):
    """A judge at an endpoint."""

    def __init__(self, name: str, endpoint: Endpoint, model: str, reasoning_tokens: int) -> None:
        super().__init__(name, endpoint, model, reasoning_tokens + _VERDICT_TOKENS)

    def ask(self, prompts: Sequence[Prompt]) -> list[Reply]:
        """A reply to each prompt. Where the model gave no answer, the text says why."""
        texts = [prompt.text for prompt in prompts]
        completions = self.complete(texts, _is_whole_verdict, temperature=0, logprobs=True, top_logprobs=ALTERNATIVES)
        replies = []
        for completion in completions:
            finished = completion.fault in (None, Fault.UNKNOWN)
            replies.append(Reply(completion.answer or completion.detail, completion.tokens, finished))
        return replies

    def _fetch(self, request: dict[str, Any]) -> Completion:
        completion = super()._fetch(request)
        # Counted as invalid, a passing error would leave its item unscored for good.
        if completion.fault == Fault.ERROR:
            raise InputError(f"{completion.detail} {_KEPT}")
        return completion


def _error_object(response: Response) -> object:
    """Most servers put it under "error", and some send it bare."""
    try:
        body = response.json()
    except ValueError:
        return None
    return body.get("error", body) if isinstance(body, dict) else None


def _is_whole_verdict(completion: Completion) -> bool:
    if completion.fault == Fault.UNKNOWN:
        # The verdict is asked for last, so a reply that ends with it did not break off.
        return bool(_FINAL_VERDICT.search(completion.answer))
    return not completion.fault and bool(completion.answer.strip())


def _from_cache(entry: bytes, prompt: str) -> Completion:
    stored = json.loads(entry)
    if isinstance(stored, dict):
        return Completion(**stored)
    # The first release kept every reply, and noted only whether it had run out of tokens.
    content, tokens, within_limit = stored
    fault = Fault.UNKNOWN if within_limit else Fault.CUT_OFF
    return Completion(content, without_reasoning(content, prompt), tokens, fault)
