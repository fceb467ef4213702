"""One chat request over HTTP, sent again where the failure can pass."""

from collections.abc import Mapping
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    retry_if_result,
    stop_after_attempt,
    wait_exponential_jitter,
)
from urllib3.exceptions import ReadTimeoutError

from metrics.model_policy import Endpoint

# A timeout, a conflict and a rate limit. Any error of the server's own is also worth another try.
_PASSING_STATUSES = (408, 409, 429)
_LONGEST_RETRY_AFTER = 60
_BACK_OFF = wait_exponential_jitter(multiplier=0.5, max=8, jitter=0.25)


class ChatTransport:
    """Keeps its connections open. Several threads may use it at once."""

    def __init__(self, endpoint: Endpoint, key: str) -> None:
        self._endpoint = endpoint
        self._key = key
        self._session = requests.Session()
        self._session.mount(endpoint.url, HTTPAdapter(pool_maxsize=endpoint.concurrency))

    def post(self, body: Mapping[str, Any]) -> requests.Response:
        """The last try's response, whatever its status. If that try got none, its error is raised."""
        retrying = Retrying(
            retry=retry_if_exception_type(requests.RequestException) | retry_if_result(_can_pass),
            stop=stop_after_attempt(self._endpoint.retries + 1),
            wait=_seconds_to_wait,
            retry_error_callback=_last_outcome,
        )
        url = f"{self._endpoint.url.rstrip('/')}/chat/completions"
        response = retrying(self._session.post, url, json=body, auth=self._authorise, timeout=self._endpoint.timeout)
        response.encoding = "utf-8"
        return response

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """A plain header would give way to an entry in ~/.netrc."""
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request


def has_timed_out(error: requests.RequestException) -> bool:
    """requests reports a timeout in the middle of a reply as a broken connection."""
    return isinstance(error, requests.Timeout) or isinstance(error.__context__, ReadTimeoutError)


def _can_pass(response: requests.Response) -> bool:
    return response.status_code in _PASSING_STATUSES or response.status_code >= 500


def _last_outcome(state: RetryCallState) -> object:
    """Once the tries are spent: the last one's response, or its error raised again."""
    assert state.outcome
    return state.outcome.result()


def _seconds_to_wait(state: RetryCallState) -> float:
    """As Retry-After says, and otherwise twice as long each time."""
    if state.outcome and not state.outcome.failed:
        asked = state.outcome.result().headers.get("Retry-After", "")
        if asked.replace(".", "", 1).isdecimal():
            return min(float(asked), _LONGEST_RETRY_AFTER)
    return _BACK_OFF(state)
