"""What the operator has allowed, in `models.toml` in the home folder. Nothing else names an address or a key."""

import tomllib
from collections.abc import Iterable
from typing import Any

from pydantic import Field

from metrics.base import Options, parse_options
from metrics.errors import InputError
from metrics.home import home_folder


class Endpoint(Options):
    url: str
    models: list[str] = Field(min_length=1)
    key_variable: str = ""
    concurrency: int = Field(4, ge=1, le=256)
    timeout: float = Field(60, gt=0)
    retries: int = Field(5, ge=0)
    # Caps on all that this installation has ever spent there.
    token_cap: int = Field(1_000_000, ge=0)
    cost_cap: float | None = None
    # Per million tokens.
    prompt_price: float = 0
    completion_price: float = 0
    # Parameters to add to each request, and ours to leave out, for servers that refuse them.
    parameters: dict[str, Any] = {}
    omit: list[str] = []


class Policy(Options):
    # The hub models that web users may choose, besides each metric's default.
    allowed: list[str] = []
    # Model folders, by the name that users know them by.
    folders: dict[str, str] = {}
    endpoints: dict[str, Endpoint] = {}


def load_policy() -> Policy:
    path = home_folder() / "models.toml"
    try:
        return parse_options(Policy, tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}, path.name)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None
    except InputError as error:
        # The rest would quote the value, which may hold an address or a key, and web users can read a job's error.
        raise InputError(
            str(error).partition(" cannot be ")[0].rstrip(".") + ": the operator must correct this."
        ) from None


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
    """For models that a web user chose. Whoever runs a command or the library is the operator."""
    policy = load_policy()
    allowed = [*policy.allowed, *policy.folders]
    for name in models:
        if name not in allowed:
            raise InputError(
                f"The model {name!r} is not allowed here. Leave it empty for the default"
                f"{', choose one of ' + ', '.join(allowed) if allowed else ''}, "
                "or ask the operator to list it in models.toml."
            )
