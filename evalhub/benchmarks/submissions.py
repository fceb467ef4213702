"""What a submitter may upload. Nothing that they are told depends on the references."""

from collections.abc import Sequence

from django.utils import timezone

from evalhub.accounts.models import User
from evalhub.benchmarks.models import Benchmark, System
from evalhub.wording import counted
from metrics.errors import InputError

MOST_SAMPLES = 10


def check_open(benchmark: Benchmark) -> None:
    if benchmark.deadline and timezone.now() > benchmark.deadline:
        raise InputError(f"Submissions closed on {benchmark.deadline:%Y-%m-%d at %H:%M} UTC.")


def check_own_name(submitter: User, name: str, stored: Sequence[System]) -> None:
    if any(other.name.casefold() == name.casefold() and other.submitter_id != submitter.pk for other in stored):
        raise InputError(f"The name {name!r} is someone else's. Choose another.")


def admit(benchmark: Benchmark, submitter: User, new: Sequence[System]) -> list[str]:
    """Returns a note on the quota. Withdrawn systems and every version count."""
    for system in new:
        system.submitter = submitter
        if len(system.samples) > MOST_SAMPLES and not benchmark.is_graph:
            raise InputError(f"A submission may have {MOST_SAMPLES} samples at most.")
    if benchmark.quota is None:
        return []
    left = max(benchmark.quota - benchmark.systems.filter(submitter=submitter).count(), 0)
    if len(new) > left:
        raise InputError(f"You may submit {counted(benchmark.quota, 'system')} in all, and have {left:,} left.")
    return [f"After this you have {counted(left - len(new), 'submission')} left."]
