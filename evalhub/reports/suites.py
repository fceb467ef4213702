"""Several benchmarks as the tracks of one ranking: finding and storing them."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from evalhub.accounts.models import User
from evalhub.benchmarks.access import (
    Viewer,
    hidden_benchmarks,
    may_change_suite,
    require_suite_owner,
)
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.names import check_address_name
from evalhub.reports.models import Suite
from metrics.errors import InputError

_MOST_TRACKS = 100


def visible_suites(viewer: Viewer) -> QuerySet[Suite]:
    """Only those whose every benchmark the viewer may see."""
    return Suite.objects.exclude(benchmarks__in=hidden_benchmarks(viewer))


def find_suite(viewer: Viewer, name: str) -> Suite:
    """A suite that the viewer may not see is as absent as one that does not exist."""
    suite = visible_suites(viewer).filter(name=name).first()
    if not suite:
        raise Http404("There is no such suite, or it is private.")
    return suite


@transaction.atomic
def save_suite(name: str, benchmarks: Sequence[Benchmark], user: User | None) -> Suite:
    """Create it, or replace its benchmarks."""
    check_address_name(name, "suite")
    if not 2 <= len(set(benchmarks)) <= _MOST_TRACKS:
        raise InputError(f"A suite has from 2 to {_MOST_TRACKS} benchmarks.")
    suite, _ = Suite.objects.get_or_create(name=name, defaults={"owner": user})
    if not may_change_suite(user, suite.owner_id):
        raise InputError(f"The name {name!r} is taken. Choose another.")
    suite.benchmarks.set(benchmarks)
    return suite


def own_suite(viewer: Viewer, name: str) -> Suite:
    """A suite that the viewer may rename or delete."""
    suite = find_suite(viewer, name)
    require_suite_owner(viewer, suite.owner_id)
    return suite


def operator_suite(name: str) -> Suite:
    """Any suite, for a command."""
    suite = Suite.objects.filter(name=name).first()
    if not suite:
        raise InputError(f"There is no suite {name!r}. Create it with `evalhub add suite`.")
    return suite
