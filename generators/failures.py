"""Items that got no output: their generation failed, was refused or was cut off."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from metrics.errors import InputError

_MOST_NAMED = 50
_MOST_CAUSES = 5


class NoOutput(InputError):
    """Raised by a generator for one item, where the others may still succeed."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy


class Failure(NamedTuple):
    """Why one item has no output."""

    # The item's id.
    key: str
    cause: str
    # What the user can change.
    remedy: str


class FailedItems(InputError):
    """Raised once all items have been tried, if some got no output. `failures` says which, and why."""

    def __init__(self, failures: Sequence[Failure]) -> None:
        super().__init__(describe_failures(failures))
        self.failures = failures


def describe_failures(failures: Sequence[Failure]) -> str:
    """A message that names the items by cause, and gives each remedy once."""
    keys_by_remedy: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for failure in failures:
        keys_by_remedy[failure.remedy][failure.cause].append(failure.key)

    sentences = []
    for remedy, keys_by_cause in keys_by_remedy.items():
        # A cause may quote the server, and so differ for each item.
        causes = list(keys_by_cause)
        for cause in causes[:_MOST_CAUSES]:
            sentences.append(f"{_name_items(keys_by_cause[cause])}: {cause}")
        other_keys = [key for cause in causes[_MOST_CAUSES:] for key in keys_by_cause[cause]]
        if other_keys:
            sentences.append(f"{_name_items(other_keys)} failed likewise.")
        sentences.append(remedy)
    return " ".join(sentences)


def _name_items(keys: Sequence[str]) -> str:
    if len(keys) == 1:
        return f"Item {keys[0]}"
    named = ", ".join(keys[:_MOST_NAMED])
    if len(keys) <= _MOST_NAMED:
        return f"Items {named}"
    return f"Items {named} and {len(keys) - _MOST_NAMED:,} more"
