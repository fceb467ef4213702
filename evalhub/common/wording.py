"""Small pieces of the sentences that pages and commands share."""

from collections.abc import Mapping, Sequence

_NAMED = 8
_SYSTEMS_NAMED = 5


def counted(number: int, noun: str) -> str:
    """Such as "1 item" or "1,200 items"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: Sequence[str]) -> str:
    """The first few names with commas, and how many more there are."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def flag_counts(flags: Mapping[str, int], scored: int) -> list[str]:
    """Position bias is read as a rate; the other flags mark items to look at, or with no count the whole score."""
    phrases = []
    for flag, count in flags.items():
        if flag == "position-biased":
            phrases.append(f"{count / scored:.0%} {flag}")
        elif count:
            phrases.append(f"{count:,} {flag}")
        else:
            phrases.append(flag)
    return phrases


def in_words(parts: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    all_but_last = ", ".join(parts[:-1])
    return " and ".join(part for part in [all_but_last, *parts[-1:]] if part)


def named_systems(labels: Sequence[str]) -> str:
    """A few by name, and more by their number."""
    return in_words(labels) if len(labels) <= _SYSTEMS_NAMED else counted(len(labels), "system")


def better_end(higher_is_better: bool | None) -> str:
    """The word for a column's direction."""
    return {True: "higher", False: "lower", None: "neither"}[higher_is_better]
