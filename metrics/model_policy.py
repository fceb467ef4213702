"""What the operator has allowed, in `models.toml` in the home folder. Nothing else names an address or a key."""

import tomllib
from collections.abc import Iterable
from typing import Any

from pydantic import Field

from metrics.base import Options, parse_options
from metrics.errors import InputError
from metrics.home import home_folder


class Endpoint(Options):
    """A server that speaks OpenAI's chat API."""

    url: str
    """The API's base address, to which `/chat/completions` is added."""
    models: list[str] = Field(min_length=1)
    """The models that users may ask for. The first is the default."""
    key_variable: str = ""
    """The environment variable that holds the API key, if the server needs one."""
    concurrency: int = Field(4, ge=1, le=256)
    """The most requests that may be open at once."""
    timeout: float = Field(60, gt=0)
    """How many seconds to wait for a reply."""
    retries: int = Field(5, ge=0)
    """How many times a request that failed is sent again."""
    token_cap: int = Field(1_000_000, ge=0)
    """The most tokens that this installation may ever spend there."""
    cost_cap: float | None = None
    """The most money that this installation may ever spend there."""
    prompt_price: float = 0
    """The price of a million tokens of prompts."""
    completion_price: float = 0
    """The price of a million tokens of replies."""
    parameters: dict[str, Any] = {}
    """The parameters to add to each request."""
    omit: list[str] = []
    """The parameters of ours to leave out, for a server that refuses them."""


class Policy(Options):
    """The whole of `models.toml`."""

    allowed: list[str] = []
    """The hub models that web users may choose, besides each metric's default."""
    folders: dict[str, str] = {}
    """The paths of model folders, by the name that users know them by."""
    endpoints: dict[str, Endpoint] = {}
    """The servers that judges and generators may call, by name."""


def load_policy() -> Policy:
    """The policy as the file has it now. With no file, only the default models are allowed."""
    path = home_folder() / "models.toml"
    try:
        values = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        return parse_options(Policy, values, path.name)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None
    except InputError as error:
        # The rest would quote the value, which may hold an address or a key, and web users can read a job's error.
        problem = str(error).partition(" cannot be ")[0].rstrip(".")
        raise InputError(f"{problem}: the operator must correct this.") from None


def find_endpoint(name: str, model: str) -> tuple[Endpoint, str]:
    """The endpoint, and that model of it or else its first."""
    endpoints = load_policy().endpoints
    if name not in endpoints:
        known = ", ".join(endpoints) or "none"
        raise InputError(f"There is no endpoint {name!r}. The operator names them in models.toml: {known}.")
    endpoint = endpoints[name]
    if model and model not in endpoint.models:
        raise InputError(f"The models of {name!r} are {', '.join(endpoint.models)}.")
    return endpoint, model or endpoint.models[0]


def check_allowed(models: Iterable[str]) -> None:
    """Refuse a model that a web user may not choose. Whoever runs a command or the library is the operator."""
    policy = load_policy()
    allowed = [*policy.allowed, *policy.folders]
    for name in models:
        if name not in allowed:
            choices = f", choose one of {', '.join(allowed)}" if allowed else ""
            raise InputError(
                f"The model {name!r} is not allowed here. Leave it empty for the default{choices}, "
                "or ask the operator to list it in models.toml."
            )
