"""The ratings that go when a benchmark or a system is deleted."""

from collections import Counter
from typing import Any

from django.db.models import Count, F, Q, QuerySet

from annotation.models import Criterion, Preference, Rating
from evalhub.benchmarks.models import Benchmark, System
from evalhub.wording import counted
from metrics.errors import InputError


def _judgments(benchmark: Benchmark, system: System | None) -> dict[str, QuerySet[Any]]:
    ratings = Rating.objects.filter(criterion__pool__benchmark=benchmark)
    preferences = Preference.objects.filter(criterion__pool__benchmark=benchmark)
    if system:
        ratings = ratings.filter(output__system=system)
        preferences = preferences.filter(Q(first__system=system) | Q(second__system=system))
    return {"rating": ratings, "preference": preferences}


def lost_judgments(benchmark: Benchmark, system: System | None) -> list[str]:
    if system and (campaign := system.campaigns.first()):
        raise InputError(
            f"{system} is part of the campaign {campaign.pool.name}. "
            "Withdraw it instead, under Settings or with `evalhub withdraw`."
        )
    counts: Counter[tuple[str, str, str]] = Counter()
    for noun, rows in _judgments(benchmark, system).items():
        grouped = rows.values_list("criterion__pool__name", "criterion__name").annotate(Count("pk")).order_by()
        counts.update({(pool, criterion, noun): count for pool, criterion, count in grouped})
    lines = [
        f"{counted(count, noun)} of {criterion}, in {pool}."
        for (pool, criterion, noun), count in sorted(counts.items())
    ]
    return lines or ["No ratings."]


def delete_judgments(benchmark: Benchmark, system: System | None) -> None:
    for rows in _judgments(benchmark, system).values():
        rows.delete()
    Criterion.objects.filter(pool__benchmark=benchmark).update(revision=F("revision") + 1)
