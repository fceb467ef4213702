"""Talks to a running evalhub, as from a training script. It needs only requests and pandas."""

import json
import os
import re
import time
import warnings
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple, TypedDict
from urllib.parse import quote

import pandas
import requests

_POLL_SECONDS = 0.3

_DEFAULT_URL = "http://127.0.0.1:8000"
_LONGEST_FILE_STEM = 100

# One value for each key, or several.
Pairs = Mapping[str, str | int | Sequence[str | int]]


class EvalhubError(Exception):
    """The server's reason for a refusal."""


class Receipt(NamedTuple):
    """What `Client.upload` did."""

    # False if the same outputs were already there.
    stored: bool
    summary: str
    # How the outputs were read, and matched with the items.
    notes: list[str]


class _Job(TypedDict):
    """The part of the API's job that waiting needs."""

    id: int
    title: str
    state: str
    error: str


class Client:
    """Uploads outputs to a running evalhub, and fetches its data and reports as pandas frames.

    Every method raises `EvalhubError`, with the server's reason, if the server refuses.

    Args:
        url: The server's address. By default it is EVALHUB_URL, or else http://127.0.0.1:8000.
        token: An API token from your account page. By default it is EVALHUB_TOKEN. Public benchmarks can be read
            without one.
        timeout: The most seconds that a request, or a wait for scores, may take.

    Example:
        A new `evalhub serve` has the demo benchmark, which the examples below use too::

            client = Client("http://127.0.0.1:8000")
            print(client.leaderboard("formality-demo"))
    """

    def __init__(self, url: str = "", token: str = "", timeout: float = 600) -> None:
        url = url or os.environ.get("EVALHUB_URL") or _DEFAULT_URL
        self._api = url.rstrip("/") + "/api/benchmarks/"
        self._token = token or os.environ.get("EVALHUB_TOKEN")
        self._timeout = timeout

    def _authorised(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As `auth`, since requests would put an entry of ~/.netrc in place of a plain header."""
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _request(self, method: str, benchmark: str, path: str, **options: Any) -> requests.Response:
        address = f"{self._api}{quote(benchmark, safe='')}/{path}"
        response = requests.request(
            method, address, auth=self._authorised, timeout=self._timeout, allow_redirects=False, **options
        )
        if response.status_code == HTTPStatus.OK:
            return response
        if response.headers.get("Content-Type", "").startswith("application/json"):
            raise EvalhubError(response.json()["detail"])
        raise EvalhubError(f"{address} answered {response.status_code} {response.reason}.")

    def upload(
        self,
        benchmark: str,
        system: str,
        outputs: "Sequence[str] | Mapping[Any, str] | pandas.Series | pandas.DataFrame | Path",
        *,
        description: str = "",
        new_version: bool = False,
        map: Pairs | None = None,
        fill: Pairs | None = None,
        where: Pairs | None = None,
        wait: bool = True,
    ) -> Receipt:
        """Store one system's outputs. It needs a token. The server's warnings become Python's.

        Args:
            benchmark: The benchmark's name.
            system: The system's name.
            outputs: Texts in the items' order or by their ids, a frame with `id` and `output`, or a file.
            description: A sentence or two about the system.
            new_version: If the name is taken by other outputs, store these as its next version.
            map: For each role, its column or path in the frame or file, as in `{"output": "answer"}`.
            fill: For each role, the text that every row has, as in `{"sample": "1"}`.
            where: For each column, the value that a row must have, as in `{"split": "test"}`, or a list of values.
            wait: Return only when the scores are ready.

        Returns:
            Whether anything was stored, with the server's summary and notes.

        Example::

            items = client.sources("formality-demo")
            client.upload("formality-demo", "capitalised", [source.capitalize() for source in items["source"]])
        """
        form = {
            "system": system,
            "description": description,
            "new_version": new_version,
            "map": _assignments(map),
            "fill": _assignments(fill),
            "where": _assignments(where),
        }
        files = {"files": _as_file(system, outputs)}
        reply = self._request("POST", benchmark, "outputs", data=form, files=files).json()
        for warning in reply["warnings"]:
            warnings.warn(warning, stacklevel=2)
        if wait:
            deadline = time.monotonic() + self._timeout
            for started in reply["jobs"]:
                job = self._wait_for(benchmark, started, deadline)
                if job["state"] != "done":
                    problem = job["error"] or f"{job['title']} was cancelled."
                    warnings.warn(f"The outputs are stored, but some scores are missing. {problem}", stacklevel=2)
        return Receipt(reply["stored"], reply["summary"], reply["notes"])

    def _wait_for(self, benchmark: str, job: _Job, deadline: float) -> _Job:
        while job["state"] in ("queued", "running"):
            if time.monotonic() > deadline:
                raise EvalhubError("The outputs are stored, but their scores are not ready yet.")
            time.sleep(_POLL_SECONDS)
            job = self._request("GET", benchmark, f"jobs/{job['id']}").json()
        return job

    def _frame(self, benchmark: str, path: str, **options: Any) -> pandas.DataFrame:
        content = self._request("GET", benchmark, path, params=options | {"format": "jsonl"}).content
        return pandas.DataFrame(json.loads(line) for line in BytesIO(content))

    def sources(self, benchmark: str) -> pandas.DataFrame:
        """Fetch what a system needs to write its outputs.

        Args:
            benchmark: The name of a text benchmark.

        Returns:
            A row for each item, in order, with `id` and `source`.

        Example::

            prompts = client.sources("formality-demo")["source"].tolist()
        """
        return self._frame(benchmark, "sources")

    def edges(self, benchmark: str, part: str = "training") -> pandas.DataFrame:
        """Fetch a part of a graph benchmark's graph. Its test edges cannot be had.

        Args:
            benchmark: The name of a graph benchmark.
            part: One of training, validation, validation-non-edges and nodes.

        Returns:
            A row for each pair, with `source` and `target`; or for each node, with `node`.

        Example:
            For a graph benchmark named cora::

                validation = client.edges("cora", "validation")
        """
        return self._frame(benchmark, f"graph/{quote(part, safe='')}")

    def report(self, benchmark: str, name: str, **options: Any) -> pandas.DataFrame:
        """Fetch any report as a table.

        Args:
            benchmark: The benchmark's name.
            name: The last part of the report's endpoint, such as head-to-head.
            **options: That endpoint's query parameters.

        Returns:
            A row for each figure.

        Example::

            pairs = client.report("formality-demo", "head-to-head", column="chrf")
        """
        return self._frame(benchmark, quote(name, safe=""), **options)

    def scores(self, benchmark: str, **options: Any) -> pandas.DataFrame:
        """Fetch the score of every output.

        Args:
            benchmark: The name of a text benchmark.
            **options: The query parameters of the endpoint output-scores.

        Returns:
            A row for each output, with `id`, `system`, `sample`, the item's fields and every column.

        Example::

            lowest = client.scores("formality-demo").nsmallest(5, "chrf")
        """
        return self._frame(benchmark, "output-scores", **options)

    def leaderboard(self, benchmark: str, **options: Any) -> pandas.DataFrame:
        """Fetch the leaderboard's scores. `report(benchmark, "leaderboard")` also has the intervals.

        Args:
            benchmark: The benchmark's name.
            **options: The query parameters of the endpoint leaderboard.

        Returns:
            A row for each system, best first, and a column for each metric.

        Example::

            best = client.leaderboard("formality-demo").index[0]
        """
        rows = self.report(benchmark, "leaderboard", **options)
        if rows.empty:
            return rows
        table = rows.pivot(index="system", columns="column", values="value")
        return table.loc[rows["system"].unique(), rows["column"].unique()]


def _assignments(pairs: Pairs | None) -> list[str]:
    """A text KEY=VALUE for each value, as the API takes them."""
    texts = []
    for key, given in (pairs or {}).items():
        is_several = isinstance(given, Sequence) and not isinstance(given, str)
        values: Any = given if is_several else [given]
        texts += [f"{key}={value}" for value in values]
    return texts


def _as_file(system: str, outputs: Any) -> tuple[str, bytes]:
    """The name and content of a file that holds the outputs."""
    if isinstance(outputs, Path):
        return outputs.name, outputs.read_bytes()
    if isinstance(outputs, str):
        raise TypeError("Give a list of outputs, or a file as a pathlib.Path.")
    if isinstance(outputs, pandas.Series):
        outputs = _from_series(outputs)

    stem = re.sub(r"[^\w-]+", "_", system, flags=re.ASCII).strip("_")[:_LONGEST_FILE_STEM]
    name = f"{stem or 'outputs'}.jsonl"
    if isinstance(outputs, pandas.DataFrame):
        return name, _with_index(outputs).to_json(orient="records", lines=True).encode()
    if isinstance(outputs, Mapping) or _is_indexed_by_id(outputs):
        rows = ({"id": str(key), "output": text} for key, text in outputs.items())
    else:
        rows = ({"output": text} for text in outputs)
    return name, "".join(json.dumps(row) + "\n" for row in rows).encode()


def _is_indexed_by_id(outputs: object) -> bool:
    return isinstance(outputs, pandas.Series) and outputs.index.name == "id"


def _has_plain_index(table: pandas.Series | pandas.DataFrame) -> bool:
    """Whether its rows are numbered 0, 1, 2 and so on."""
    return bool(table.index.equals(pandas.RangeIndex(len(table))))


def _from_series(series: pandas.Series) -> pandas.Series | pandas.DataFrame:
    """A series whose index has another name than `id` becomes a frame, so that the server can match by it."""
    if _is_indexed_by_id(series):
        return series
    # A sorted or filtered series is no longer in the items' order, and its index may or may not be their ids.
    if not _has_plain_index(series):
        raise TypeError("Name the series' index `id`, or give a list in the items' order.")
    return series if series.index.name is None else series.to_frame("output")


def _with_index(frame: pandas.DataFrame) -> pandas.DataFrame:
    """The index as columns, since it may identify the rows, or show that they were sorted."""
    if "id" in frame.columns:
        return frame
    if named := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        return frame.reset_index(named)
    if frame.index.names != [None] or _has_plain_index(frame):
        return frame
    return frame.assign(**{"frame index": frame.index})
