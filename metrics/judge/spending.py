"""An endpoint's ledger. The most that a request can cost is booked before it is sent, so a cap is never passed."""

from collections.abc import Callable

from metrics.disk_cache import database
from metrics.errors import InputError
from metrics.model_policy import Endpoint

_SCHEMA = "spent (endpoint TEXT PRIMARY KEY, prompt INTEGER, completion INTEGER)"
# Of prompts, and of completions.
Tokens = tuple[int, int]


def cost(endpoint: Endpoint, prompt: int, completion: int) -> float:
    return (prompt * endpoint.prompt_price + completion * endpoint.completion_price) / 1e6


def _change_at_home(name: str, change: Callable[[Tokens], Tokens]) -> None:
    with database("judge-spending", _SCHEMA) as ledger:
        spent = ledger.execute("SELECT prompt, completion FROM spent WHERE endpoint = ?", [name]).fetchone() or (0, 0)
        ledger.execute("INSERT OR REPLACE INTO spent VALUES (?, ?, ?)", [name, *change(spent)])


# A server with several hosts puts its own here.
change_ledger = _change_at_home


def book(name: str, endpoint: Endpoint, prompt: int, completion: int, *, capped: bool) -> None:
    """Add tokens, or take them back with negative numbers."""

    def change(spent: Tokens) -> Tokens:
        totals = spent[0] + prompt, spent[1] + completion
        too_dear = endpoint.cost_cap is not None and cost(endpoint, *totals) > endpoint.cost_cap
        if capped and (too_dear or sum(totals) > endpoint.token_cap):
            raise InputError(
                f"The endpoint {name!r} has reached its spending cap, at {sum(spent):,} tokens. The operator can raise "
                f"{'cost_cap' if too_dear else 'token_cap'} in models.toml. Replies so far are kept."
            )
        return totals

    change_ledger(name, change)
