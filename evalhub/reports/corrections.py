"""Deleting combinations and frozen copies, and renaming and deleting suites."""

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.correctable import Correctable
from evalhub.benchmarks.corrections.events import ColumnsRenamed, Effect, consequences
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.names import check_address_name
from evalhub.common.wording import listed
from evalhub.reports.models import Combination, Snapshot, Suite
from metrics.errors import InputError


def plan_combination_deletion(access: Access, combination: Combination) -> Correction:
    """Its column goes, with whatever rests on that."""
    effects = [Effect(f"The column {combination}, with its fitted weights.", combination.delete)]
    effects += consequences(access, ColumnsRenamed({combination.column_name: None}))
    return Correction(f"the column {combination}", effects)


def _find_combination(benchmark: Benchmark, name: str) -> Combination:
    known = {each.column_name: each for each in benchmark.combinations.all()}
    if name not in known:
        raise InputError(f"There is no column {name!r}. The combinations are: {listed(list(known)) or 'none'}.")
    return known[name]


def plan_snapshot_deletion(access: Access, snapshot: Snapshot) -> Correction:
    """Its page goes, and nothing rests on that but citations."""
    sentence = f"The page {snapshot.get_absolute_url()}. Whoever cited it is left with a dead link."
    return Correction(str(snapshot), [Effect(sentence, snapshot.delete)])


def _find_snapshot(benchmark: Benchmark, key: str) -> Snapshot:
    """By its key, or its whole address."""
    last_part = key.rstrip("/").split("/")[-1]
    snapshot = benchmark.snapshots.filter(key=last_part).first()
    if snapshot:
        return snapshot
    keys = listed(list(benchmark.snapshots.values_list("key", flat=True))) or "none"
    raise InputError(f"There is no frozen copy {key!r}. Their keys are: {keys}.")


def plan_suite_rename(suite: Suite, *, name: str) -> Correction:
    """A correction with no effects if the name stays the same."""
    correction = Correction(f"the suite {suite.name}")
    if name != suite.name:
        check_address_name(name, "suite")
        if Suite.objects.filter(name=name).exists():
            raise InputError(f"The name {name!r} is taken. Choose another.")
        sentence = f"The suite {suite.name} becomes {name}, and its old address stops working."
        stored = Suite.objects.filter(pk=suite.pk)
        correction.effects.append(Effect(sentence, lambda: stored.update(name=name)))
    return correction


def plan_suite_deletion(suite: Suite) -> Correction:
    """Only the grouping goes."""
    sentence = f"The page {suite.get_absolute_url()}. Its benchmarks stay as they are."
    return Correction(f"the suite {suite.name}", [Effect(sentence, suite.delete)])


COMBINATIONS = Correctable(
    noun="combination",
    rows=lambda benchmark: benchmark.combinations.all(),
    find=_find_combination,
    list_page="metrics",
    plan_deletion=plan_combination_deletion,
    deleted_by="member",
)
SNAPSHOTS = Correctable(
    noun="snapshot",
    rows=lambda benchmark: benchmark.snapshots.all(),
    find=_find_snapshot,
    list_page="leaderboard",
    plan_deletion=plan_snapshot_deletion,
    benchmarks="any",
)
