"""A campaign is renamed and deleted with its pool."""

from datetime import timedelta
from functools import partial

from django import forms
from django.db.models import Min
from django.http import QueryDict

from annotation.corrections.effects import column_effects, judgment_effects, without_pools
from annotation.models import Assignment, Campaign, Criterion, Pool, Preference, Rating, Screen, State
from annotation.results.pools import campaign_of, check_new_pool_name, find_pool, is_race
from annotation.screens.queries import lock
from evalhub.benchmarks.access import Access, outputs_are_public
from evalhub.benchmarks.corrections.correctable import Correctable
from evalhub.benchmarks.corrections.events import Effect
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.forms import RenameForm
from evalhub.common.wording import counted
from metrics.errors import InputError


def plan_pool_edit(
    access: Access,
    pool: Pool,
    *,
    name: str | None = None,
    plain_names: bool = False,
    standardised: bool | None = None,
) -> Correction:
    """With `plain_names`, its columns are the ones named like human:fluency, and other pools' name their pool."""
    name = pool.name if name is None else name.strip()
    standardised = pool.standardised if standardised is None else standardised
    effects = []
    if name != pool.name:
        check_new_pool_name(access.benchmark, name)
        sentence = f"{pool.name} becomes {name}, also in its columns' signatures."
        effects.append(Effect(sentence, partial(_rename, pool, name)))
    if standardised != pool.standardised:
        effects.append(Effect("", partial(Pool.objects.filter(pk=pool.pk).update, standardised=standardised)))

    rated = Criterion.objects.filter(pool__benchmark=access.benchmark, first_rated__isnull=False)
    earliest = rated.aggregate(earliest=Min("first_rated"))["earliest"]
    # The plain names go to the pool that rated first, so this one is dated before all others.
    first_rated = earliest - timedelta(seconds=1) if plain_names and earliest else None
    if first_rated:
        effects.append(Effect("", partial(rated.filter(pool=pool).update, first_rated=first_rated)))

    def afterwards(criteria: list[Criterion]) -> list[Criterion]:
        for criterion in criteria:
            if criterion.pool == pool:
                criterion.pool.name = name
                criterion.first_rated = first_rated or criterion.first_rated
            for either in (criterion.pool, criterion.pool.merged_into):
                if either and either == pool:
                    either.standardised = standardised
        return criteria

    return Correction(_subject(pool), effects + column_effects(access, afterwards))


def _subject(pool: Pool) -> str:
    return f"the {'campaign' if campaign_of(pool) else 'pool'} {pool.name}"


def _rename(pool: Pool, name: str) -> None:
    Pool.objects.filter(pk=pool.pk).update(name=name)
    for campaign in Campaign.objects.filter(pool=pool):
        campaign.settings["name"] = name
        campaign.save(update_fields=["settings"])


def plan_pool_merge(access: Access, name: str, into: str | None) -> Correction:
    """Let a pool's ratings count in another's columns. None separates it again; no rating is changed either way."""
    pool = find_pool(access.benchmark, name)
    target = find_pool(access.benchmark, into) if into else None
    if target:
        _check_merge(pool, target)

    def afterwards(criteria: list[Criterion]) -> list[Criterion]:
        for criterion in criteria:
            if criterion.pool == pool:
                criterion.pool.merged_into = target
        return criteria

    merge = partial(Pool.objects.filter(pk=pool.pk).update, merged_into=target)
    return Correction(_subject(pool), column_effects(access, afterwards), merge)


def _check_merge(pool: Pool, target: Pool) -> None:
    if pool == target:
        raise InputError("A pool cannot be merged into itself.")
    if target.merged_into or pool.merged.exists():
        raise InputError("Merge pools directly into one that is not itself merged.")
    if is_race(pool) or is_race(target):
        raise InputError("A find-best campaign chose what to rate from its own ratings, so it cannot be merged.")
    theirs = {each.name: each for each in Criterion.objects.filter(pool__in=[target, *target.merged.all()])}
    for own in pool.criteria.all():
        other = theirs.get(own.name, own)
        if (own.scale_name, own.higher_is_better) != (other.scale_name, other.higher_is_better):
            raise InputError(
                f"The pools rate {own.name} on different scales or in different directions ({own.scale_name} and "
                f"{other.scale_name}). If a file did not use its whole scale, import it again and state the scale."
            )


def campaign_deletion_effects(campaign: Campaign) -> list[Effect]:
    """Deleting a campaign's screens and assignments. It takes the campaign's lock."""
    # Until the deletion ends, no answer can arrive.
    state = lock(campaign).state
    sentence = f"The {state} campaign {campaign.pool.name}, with its raters' comments."
    if state != State.CLOSED:
        sentence += " Its link stops working, and answers that are under way are lost."

    def delete_screens() -> None:
        Assignment.objects.filter(campaign=campaign).only("pk").delete()
        Screen.objects.filter(campaign=campaign).only("pk").delete()

    return [Effect(sentence, delete_screens)]


def plan_pool_deletion(access: Access, pool: Pool) -> Correction:
    """The pool goes with its raters, its judgments and its campaign."""
    campaign = campaign_of(pool)
    if campaign:
        effects = campaign_deletion_effects(campaign)
    else:
        effects = [Effect(f"The pool {pool.name}, with {counted(pool.raters.count(), 'rater')}.")]
    ratings = Rating.objects.filter(criterion__pool=pool)
    effects += judgment_effects(ratings, Preference.objects.filter(criterion__pool=pool))
    effects += column_effects(access, lambda criteria: without_pools(criteria, {pool.pk}))
    if campaign and campaign.state != State.CLOSED and _opens_outputs(access, campaign):
        effects.append(Effect("No campaign is then open, so anyone can read which system wrote which output."))
    return Correction(_subject(pool), effects, Pool.objects.filter(pk=pool.pk).delete)


def _opens_outputs(access: Access, campaign: Campaign) -> bool:
    """Whether outsiders are kept from the outputs by this campaign alone."""
    benchmark = access.benchmark
    others = Campaign.objects.filter(pool__benchmark=benchmark).exclude(pk=campaign.pk).exclude(state=State.CLOSED)
    return outputs_are_public(benchmark) and not others.exists()


class PoolForm(RenameForm):
    """Its fields are the arguments of `plan_pool_edit`."""

    plain_names = forms.BooleanField(
        required=False,
        label="Give its columns the plain names",
        help_text="Its columns are then named like human:fluency, and those of other pools like human:fluency@POOL.",
    )

    def __init__(self, pool: Pool, data: QueryDict | None) -> None:
        super().__init__(data, initial={"name": pool.name})


POOLS = Correctable(
    noun="pool",
    rows=lambda benchmark: benchmark.pools.all(),
    find=find_pool,
    list_page="campaigns",
    plan_deletion=plan_pool_deletion,
    plan_edit=plan_pool_edit,
    edit_form=PoolForm,
)
