"""What an endpoint has cost. The most that a request can cost is booked before it is sent, so a cap is never passed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from metrics.disk_cache import database
from metrics.errors import InputError
from metrics.model_policy import Endpoint

# Prices are given for so many tokens.
_PRICED_TOKENS = 1e6


class Tokens(NamedTuple):
    """How many tokens an endpoint has read, and how many it has written."""

    prompt: int
    completion: int


class Ledger(ABC):
    """Keeps each endpoint's total, for all the processes that share its cap."""

    @abstractmethod
    def change(self, endpoint: str, change: Callable[[Tokens], Tokens]) -> None:
        """Replace the total with `change(total)`, while nobody else can. If `change` raises, the total stays."""


class HomeLedger(Ledger):
    """A file in the home folder, for the processes of one host."""

    _SCHEMA = "spent (endpoint TEXT PRIMARY KEY, prompt INTEGER, completion INTEGER)"

    def change(self, endpoint: str, change: Callable[[Tokens], Tokens]) -> None:
        with database("judge-spending", self._SCHEMA) as connection:
            row = connection.execute("SELECT prompt, completion FROM spent WHERE endpoint = ?", [endpoint]).fetchone()
            spent = Tokens(*row) if row else Tokens(prompt=0, completion=0)
            connection.execute("INSERT OR REPLACE INTO spent VALUES (?, ?, ?)", [endpoint, *change(spent)])


_ledger: Ledger = HomeLedger()


def use_ledger(ledger: Ledger) -> None:
    """Book this process's requests there, in place of the home folder. A server with several hosts does so."""
    global _ledger
    _ledger = ledger


def cost(endpoint: Endpoint, prompt: int, completion: int) -> float:
    """The price of so many tokens, in the currency of the endpoint's prices."""
    return (prompt * endpoint.prompt_price + completion * endpoint.completion_price) / _PRICED_TOKENS


def book(name: str, endpoint: Endpoint, prompt: int, completion: int, *, capped: bool) -> None:
    """Add tokens, or take them back with negative numbers. With `capped`, refuse those that would pass a cap."""

    def add(spent: Tokens) -> Tokens:
        total = Tokens(spent.prompt + prompt, spent.completion + completion)
        passed_cap = _passed_cap(endpoint, total)
        if capped and passed_cap:
            raise InputError(
                f"The endpoint {name!r} has reached its spending cap, at {sum(spent):,} tokens. The operator can raise "
                f"{passed_cap} in models.toml. Replies so far are kept."
            )
        return total

    _ledger.change(name, add)


def _passed_cap(endpoint: Endpoint, total: Tokens) -> str | None:
    """The name of the setting that this total exceeds."""
    if endpoint.cost_cap is not None and cost(endpoint, *total) > endpoint.cost_cap:
        return "cost_cap"
    if sum(total) > endpoint.token_cap:
        return "token_cap"
    return None
