"""Small pieces of the sentences that pages and commands share."""

from collections.abc import Mapping, Sequence

_NAMED = 8
_SYSTEMS_NAMED = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def flag_counts(flags: Mapping[str, int], scored: int) -> list[str]:
    """Position bias is read as a rate; the other flags mark items to look at, or with no count the whole score."""
    return [
        f"{count / scored:.0%} {flag}" if flag == "position-biased" else f"{count:,} {flag}" if count else flag
        for flag, count in flags.items()
    ]


def in_words(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def named_systems(labels: Sequence[str]) -> str:
    """A few by name, and more by their number."""
    return in_words(labels) if len(labels) <= _SYSTEMS_NAMED else counted(len(labels), "system")


def better_end(higher_is_better: bool | None) -> str:
    return {True: "higher", False: "lower", None: "neither"}[higher_is_better]
