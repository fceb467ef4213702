"""What a submitter may upload. Nothing that they are told depends on the references."""

from collections.abc import Sequence

from evalhub.accounts.models import User
from evalhub.benchmarks.models import Benchmark, System
from evalhub.common.wording import counted
from metrics.errors import InputError

AUDIENCE = "Everyone who sees the leaderboard sees a system's name. Only you and the organisers read its description."


def check_open(benchmark: Benchmark) -> None:
    """Refuse a submission after the deadline or the reveal."""
    if benchmark.closure:
        raise InputError(benchmark.closure)


def check_own_name(submitter: User, name: str, stored: Sequence[System]) -> None:
    """A name stays a team's when the organisers add a version under it."""
    senders = {other.submitter_id for other in stored if other.name.casefold() == name.casefold()}
    if senders and senders - {None} != {submitter.pk}:
        raise InputError(f"The name {name!r} is someone else's. Choose another.")


def admit(benchmark: Benchmark, submitter: User, new: Sequence[System]) -> list[str]:
    """Make the new systems the submitter's, within the quota. Returns notes on who sees what, and on the quota."""
    for system in new:
        system.submitter = submitter
    left = benchmark.submissions_left(submitter.pk)
    if left is None:
        return [AUDIENCE]
    if len(new) > left:
        raise InputError(f"You may submit {counted(benchmark.quota or 0, 'system')} in all, and have {left:,} left.")
    return [AUDIENCE, f"After this you have {counted(left - len(new), 'submission')} left."]
