"""How ratings and campaigns follow a correction of the benchmark, its systems, its metrics or its fields."""

from collections.abc import Iterator
from functools import partial

from django.db.models import F, Max, Min, Q

from annotation.campaigns.lifecycle import campaigns_of
from annotation.corrections.effects import criteria_deletion_effects, judgment_effects
from annotation.corrections.pools import campaign_deletion_effects
from annotation.models import Campaign, Criterion, Preference, Rating, Scale, State
from annotation.results.scales import narrow_scale
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.events import (
    BenchmarkDeleted,
    ColumnsRenamed,
    Effect,
    Event,
    FieldDeleted,
    FieldRenamed,
    FieldsChanged,
    SystemDeleted,
)
from evalhub.benchmarks.models import System
from metrics.errors import InputError


def effects_on_ratings(access: Access, event: Event) -> Iterator[Effect]:
    """The sentences and actions that a correction elsewhere brings with it. It may refuse the correction."""
    benchmark = access.benchmark
    match event:
        case BenchmarkDeleted():
            for campaign in campaigns_of(benchmark):
                yield from campaign_deletion_effects(campaign)
            ratings = Rating.objects.filter(criterion__pool__benchmark=benchmark)
            yield from judgment_effects(ratings, Preference.objects.filter(criterion__pool__benchmark=benchmark))
        case SystemDeleted(system):
            yield from _without_system(access, system)
        case ColumnsRenamed(names):
            for campaign in campaigns_of(benchmark):
                covariate = campaign.design.covariate
                if covariate and (name := names.get(covariate)):
                    yield Effect("", partial(_change_setting, campaign, "covariate", name))
                elif covariate in names:
                    yield Effect(f"The campaign {campaign.pool.name} goes on without {covariate} as its guide.")
        case FieldsChanged() | FieldRenamed() | FieldDeleted():
            for campaign in campaigns_of(benchmark):
                yield from _following_fields(campaign, event)


def _following_fields(campaign: Campaign, event: Event) -> Iterator[Effect]:
    """Raters can be shown a field as the text before or after an output."""
    pool = campaign.pool.name
    for side in ("left", "right"):
        if side not in campaign.design.contexts:
            continue
        setting = f"{side}_field"
        field = getattr(campaign.design, setting)
        match event:
            case FieldsChanged(names) if field in names:
                yield Effect(f"The campaign {pool} shows {field}. Its ratings so far stay, and were for the old texts.")
            case FieldRenamed(old, new) if old == field:
                yield Effect(
                    f"The campaign {pool} goes on showing it.", partial(_change_setting, campaign, setting, new)
                )
            case FieldDeleted(name) if name == field and campaign.state != State.CLOSED:
                raise InputError(f"The campaign {pool} shows {field} to its raters. Close the campaign first.")
            case FieldDeleted(name) if name == field:
                yield Effect(f"The campaign {pool} keeps its ratings, but no longer has the texts that it showed.")


def _change_setting(campaign: Campaign, setting: str, name: str) -> None:
    campaign.settings[setting] = name
    campaign.save(update_fields=["settings"])


def _without_system(access: Access, system: System) -> Iterator[Effect]:
    if campaign := system.campaigns.first():
        raise InputError(
            f"{system} is part of the campaign {campaign.pool.name}. Withdraw it instead, or delete the campaign first."
        )
    compared = Q(first__system=system) | Q(second__system=system)
    ratings = Rating.objects.filter(output__system=system)
    preferences = Preference.objects.filter(compared, criterion__pool__benchmark=access.benchmark)
    yield from judgment_effects(ratings, preferences)

    touched = Criterion.objects.filter(
        Q(pk__in=ratings.values("criterion")) | Q(pk__in=preferences.values("criterion"))
    )
    emptied = []
    narrowed = {}
    for criterion in touched.select_related("pool"):
        others = criterion.ratings.exclude(output__system=system)
        if not others.exists() and not criterion.preferences.exclude(compared).exists():
            emptied.append(criterion)
            continue
        if criterion.scale != Scale.COMPARISONS and not criterion.declared:
            before = criterion.scale_description
            narrow_scale(criterion, **others.aggregate(low=Min("score"), high=Max("score")))
            if criterion.scale_description != before:
                yield Effect(
                    f"In {criterion.pool.name}, the scale of {criterion} is then {criterion.scale_description}."
                )
        narrowed[criterion.pk] = {"scale": criterion.scale, "low": criterion.low, "high": criterion.high}

    def narrow(copy: Criterion) -> None:
        for name, value in narrowed.get(copy.pk, {}).items():
            setattr(copy, name, value)

    for key, scale in narrowed.items():
        yield Effect("", partial(Criterion.objects.filter(pk=key).update, revision=F("revision") + 1, **scale))
    yield from criteria_deletion_effects(access, emptied, narrow)
