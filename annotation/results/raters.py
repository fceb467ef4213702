"""Each rater's record, and excluding one."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import F, Min

from annotation.models import LONGEST_NAME, Assignment, Campaign, Pool, Rater, Scale, Screen, Visit
from annotation.results.judgments import judged
from annotation.results.people import merged_pools, same_people
from annotation.results.pools import campaign_of
from annotation.screens.checks import passed
from annotation.screens.queries import lock, mark_changed
from annotation.screens.slots import release, rewind
from metrics.arrays import Floats
from metrics.errors import InputError
from metrics.stats.agreement import agreement_with_others
from metrics.stats.floats import or_none

# Signs that are worth a look. Nobody is excluded by them alone.
_ENOUGH_TO_TELL = 10
# Of the median rater's time.
_HURRIED = 1 / 3
_SOME_AGREEMENT = 0.2
_FEWEST_TO_OUTVOTE_ONE = 3
_FEWEST_FAILED_CHECKS = 2


@dataclass
class Alias:
    """The pseudonym that the same person has in another pool."""

    pool: str
    name: str


@dataclass
class RaterRecord:
    """How much a rater answered, how, and what speaks against them."""

    name: str
    # The id in a file or on a crowd platform. Only owners are shown it.
    worker_id: str | None
    excluded: bool
    reason: str
    # Screens in a campaign, and otherwise ratings.
    answers: int = 0
    median_seconds: float | None = None
    # On the pool's first criterion.
    mean: float | None = None
    deviation: float | None = None
    # Averaged over the criteria.
    agreement: float | None = None
    # For each kind of check: passed, and given.
    checks: dict[str, tuple[int, int]] = field(default_factory=dict)
    # For each submission on a crowd platform, its screens.
    submissions: dict[str, int] = field(default_factory=dict)
    concerns: list[str] = field(default_factory=list)
    # The same person in the other pools that are merged with this one.
    also_in: list[Alias] = field(default_factory=list)


def pseudonyms(pool: Pool) -> dict[int, str]:
    """In order of arrival, so that a name never changes."""
    keys = pool.raters.order_by("pk").values_list("pk", flat=True)
    return {pk: f"rater-{number}" for number, pk in enumerate(keys, 1)}


def worker_ids(pool: Pool) -> dict[int, str]:
    """A cookie's fingerprint names nobody."""
    campaign = campaign_of(pool)
    if campaign and campaign.design.platform == "link":
        return {}
    return dict(pool.raters.values_list("pk", "key"))


def rater_records(pool: Pool, *, identified: bool) -> list[RaterRecord]:
    """In order of arrival. Only if `identified` do they have the raters' own ids."""
    names = pseudonyms(pool)
    ids = worker_ids(pool) if identified else {}
    # A rater may arrive meanwhile, and has no name yet.
    records = {
        rater.pk: RaterRecord(names[rater.pk], ids.get(rater.pk), rater.excluded, rater.exclusion_reason)
        for rater in pool.raters.filter(pk__lte=max(names, default=0)).order_by("pk")
    }
    _add_scores(pool, records)
    _add_other_pools(pool, records)
    if campaign := campaign_of(pool):
        _add_checks(campaign, records)
        _add_times(records)
        for rater, key, answered in Visit.objects.filter(rater__in=list(ids)).values_list("rater", "key", "answered"):
            records[rater].submissions[key] = answered
    return list(records.values())


def _add_scores(pool: Pool, records: dict[int, RaterRecord]) -> None:
    correlations: dict[int, list[float]] = defaultdict(list)
    for index, criterion in enumerate(pool.criteria.all()):
        # An excluded rater's record stays in view, so that the decision can be checked.
        ratings = judged([criterion], with_excluded=True)
        preferences = criterion.scale == Scale.COMPARISONS
        for rater, value in agreement_with_others(ratings, preferences=preferences).items():
            if not np.isnan(value):
                correlations[rater].append(value)
        for rater, record in records.items():
            own = ratings.value[ratings.rater == rater]
            record.answers += len(own)
            if index == 0 and len(own) and criterion.scale == Scale.BOUNDED:
                _add_mean_and_deviation(record, own)
    for rater, record in records.items():
        if correlations[rater]:
            record.agreement = float(np.mean(correlations[rater]))
    _note_disagreement(list(records.values()))


def _add_mean_and_deviation(record: RaterRecord, scores: Floats) -> None:
    record.mean = float(scores.mean())
    if len(scores) > 1:
        record.deviation = or_none(scores.std(ddof=1))
    if len(scores) >= _ENOUGH_TO_TELL and scores.min() == scores.max():
        record.concerns.append("never varies")


def _note_disagreement(records: list[RaterRecord]) -> None:
    known = [record.agreement for record in records if record.agreement is not None]
    # Where the others do not agree among themselves, there is no telling who is at fault.
    if len(known) < _FEWEST_TO_OUTVOTE_ONE or median(known) <= _SOME_AGREEMENT:
        return
    for record in records:
        if record.agreement is not None and record.agreement <= 0:
            record.concerns.append("disagrees with the others")


def _add_other_pools(pool: Pool, records: dict[int, RaterRecord]) -> None:
    pools = {each.pk: each for each in merged_pools(pool)}
    people = same_people(pools)
    names = {pk: pseudonyms(each) for pk, each in pools.items()}
    for raters in people:
        aliases = [Alias(pool=pools[each.pool_id].name, name=names[each.pool_id][each.pk]) for each in raters]
        for rater in raters:
            if rater.pk in records:
                records[rater.pk].also_in = [alias for alias in aliases if alias.pool != pool.name]


def _add_checks(campaign: Campaign, records: dict[int, RaterRecord]) -> None:
    checks = list(Assignment.objects.filter(rater__in=list(records), finished__isnull=False, screen=None))
    made_from = {
        check.pk: UUID(check.check_details["original"]) for check in checks if "original" in check.check_details
    }
    originals = Assignment.objects.only("verdicts").in_bulk(list(made_from.values()))
    # For each rater, by the kind of check.
    given: dict[int, Counter[str]] = defaultdict(Counter)
    passes: dict[int, Counter[str]] = defaultdict(Counter)
    for check in checks:
        original = originals[made_from[check.pk]].verdicts if check.pk in made_from else None
        outcome = passed(campaign.design, check, original)
        if outcome is not None:
            given[check.rater_id][check.kind] += 1
        if outcome:
            passes[check.rater_id][check.kind] += 1
    for rater, record in records.items():
        record.checks = {kind: (passes[rater][kind], given[rater][kind]) for kind in sorted(given[rater])}
        failures = given[rater].total() - passes[rater].total()
        if failures >= _FEWEST_FAILED_CHECKS and failures >= passes[rater].total():
            record.concerns.append("fails checks")


def _add_times(records: dict[int, RaterRecord]) -> None:
    finished = Assignment.objects.filter(rater__in=list(records), finished__isnull=False)
    times = defaultdict(list)
    for rater, seconds in finished.values_list("rater", "seconds"):
        times[rater].append(seconds)
    medians = {rater: median(own) for rater, own in times.items()}
    usual = median(medians.values()) if medians else 0
    for rater, record in records.items():
        record.answers = len(times[rater])
        record.median_seconds = medians.get(rater)
        if record.answers >= _ENOUGH_TO_TELL and medians[rater] < _HURRIED * usual:
            record.concerns.append("hurries")


@transaction.atomic
def set_excluded(pool: Pool, name: str, excluded: bool, reason: str = "") -> None:
    """An excluded rater's slots open again. Undoing it takes them back, whoever has filled them since."""
    campaign = campaign_of(pool)
    if campaign:
        lock(campaign)
    keys = {pseudonym: key for key, pseudonym in pseudonyms(pool).items()}
    if name not in keys:
        raise InputError(f"The pool {pool.name} has no rater {name!r}. Raters are named like rater-1.")
    if len(reason) > LONGEST_NAME or not reason.isprintable():
        raise InputError(f"A reason may have up to {LONGEST_NAME} printable characters.")
    rater = Rater.objects.select_for_update().get(pk=keys[name])
    Rater.objects.filter(pk=rater.pk).update(excluded=excluded, exclusion_reason=reason if excluded else "")
    if rater.excluded == excluded:
        return
    mark_changed(pool.pk)
    if campaign:
        _move_slots(campaign, rater, excluded=excluded)


def _move_slots(campaign: Campaign, rater: Rater, *, excluded: bool) -> None:
    release(campaign, list(rater.assignments.filter(held_until__isnull=False).select_related("screen")))
    answered = Screen.objects.filter(pk__in=rater.assignments.filter(finished__isnull=False).values("screen"))
    if not excluded:
        answered.update(free=F("free") - 1)
        return
    reopened = answered.update(free=F("free") + 1)
    if reopened:
        rewind(campaign.pool_id, answered.aggregate(first=Min("place"))["first"])
