"""The endpoints for ratings, campaigns and pools."""

from functools import partial
from typing import Annotated, Any, Literal

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Body, Field, File, Form, Query, Router, Schema, UploadedFile

from annotation import option_help
from annotation.campaigns.estimate import Estimate, estimate
from annotation.campaigns.lifecycle import campaigns_of, change_campaign, create_campaign
from annotation.campaigns.methods import methods_paragraph
from annotation.campaigns.outlook import CampaignDocument, describe
from annotation.corrections.criteria import CRITERIA
from annotation.corrections.pools import POOLS, plan_pool_merge
from annotation.design import LARGEST_INTEGER, Design
from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from annotation.models import Campaign, Criterion, Pool, State
from annotation.pages.results import answers_file
from annotation.results.agreement import AgreementDocument, agreement_document
from annotation.results.raters import RaterRecord, rater_records, set_excluded
from evalhub.benchmarks.access import access_to
from evalhub.benchmarks.corrections.endpoints import (
    Confirmation,
    DeletionOut,
    DryRun,
    EditIn,
    NameIn,
    PreviewOut,
    answer_correction,
    answer_deletion,
    answer_edit,
)
from evalhub.benchmarks.uploads.endpoints import MappedUploadIn, UploadOut, answer_files
from evalhub.common.schemas import StrictIn, Text

router = Router(tags=["ratings"])


class PreferencesIn(MappedUploadIn):
    """How to import a file of preferences."""

    pool: Text = Field("", description=option_help.POOL)
    replace: bool = Field(False, description=option_help.REPLACE_PREFERENCE)


class RatingsIn(MappedUploadIn):
    """How to import a file of ratings."""

    pool: Text = Field("", description=option_help.POOL)
    replace: bool = Field(False, description=option_help.REPLACE_RATING)
    scale: Text = Field("", description=option_help.SCALE)
    missing: Text = Field("", description=option_help.MISSING)
    lower_is_better: bool | None = Field(None, description=option_help.LOWER_IS_BETTER)


class CampaignChangeIn(StrictIn):
    """What can change once a campaign is open. What is left out stays as it is."""

    name: Text | None = Field(None, description="The campaign and its pool get this new name.")
    state: State | None = Field(None, description=option_help.STATE)
    add_systems: list[Text] = Field([], description="Have these systems rated too.")
    budget: int | None = Field(None, ge=1, le=LARGEST_INTEGER, description=option_help.BUDGET)
    stop_when_settled: bool | None = Field(None, description=option_help.STOP_WHEN_SETTLED)


class CampaignOut(Schema):
    """Where a campaign stands."""

    id: int = Field(description="The campaign's endpoints take this number.")
    name: str = Field(description="The campaign's pool has the same name.")
    state: str = Field(description="The campaign is open, paused or closed.")
    link: str = Field(description="Give this link to raters, or to the crowd platform.")
    systems: list[str] = Field(description="These systems are rated. Withdrawn ones are left out.")
    finished: int = Field(description="So many of the wanted answers have been given.")
    wanted: int = Field(description="So many answers are planned, not counting checks. A find-best campaign adds more.")
    raters: int = Field(description="So many raters have answered, not counting excluded ones.")
    race: dict[str, Any] | None = Field(description="A find-best campaign says here who leads, and whether to go on.")


class EstimateOut(Schema):
    """The work that a design asks of raters."""

    items: int = Field(description="So many items would be rated.")
    systems: int = Field(description="So many systems would be rated.")
    ratings: int = Field(description="About so many answers would be needed, not counting checks.")
    checks: int = Field(description="About so many checks would come with them.")
    hours: float = Field(description="All raters together would work for roughly so many hours.")
    summary: str = Field(description="This says the same in sentences, with any warnings.")


class CriterionOut(Schema):
    """Something that a pool has rated."""

    id: int = Field(description="The criterion's endpoints take this number.")
    name: str = Field(description="Its column is named after this.")
    higher_is_better: bool = Field(description="This says whether higher ratings count as better.")


class CriterionIn(EditIn):
    """Changes to a criterion. What is left out stays as it is."""

    name: Text | None = Field(None, description="An imported criterion and its column get this new name.")
    higher_is_better: bool | None = Field(None, description="Say whether higher ratings count as better.")


class PoolOut(Schema):
    """A campaign's raters, or an imported file's."""

    id: int = Field(description="The pool's endpoints take this number.")
    name: str = Field(description="Where several pools rate one criterion, this name tells their columns apart.")
    standardised: bool = Field(description="This says whether it has columns that are standardised for each rater.")
    criteria: list[CriterionOut] = Field(description="The pool rates these criteria.")


class PoolIn(EditIn):
    """Changes to a pool. What is left out stays as it is."""

    name: Text | None = Field(None, description="The pool, and its campaign if it has one, get this new name.")
    standardised: bool | None = Field(None, description=option_help.STANDARDISED)
    plain_names: bool = Field(False, description="Name its columns like human:fluency, and other pools' by their pool.")


class ExclusionIn(Schema):
    """Whether a rater's answers count."""

    excluded: bool = Field(description="True makes the rater's answers count nowhere, and false restores them.")
    reason: Text = Field("", description=option_help.REASON)


class MergeIn(Schema):
    """Two pools, by their names."""

    pool: Text = Field(description="This pool is merged, or separated again.")
    into: Text | None = Field(description="Its ratings then count in this pool's columns. Null separates it again.")


ExportFormat = Annotated[Literal["csv", "jsonl", "xlsx"], Query(description="The file comes in this format.")]
WorkerIds = Annotated[bool, Query(description=option_help.WORKER_IDS)]
WithExcluded = Annotated[bool, Query(description=option_help.WITH_EXCLUDED)]


def _campaign(request: HttpRequest, name: str, key: int) -> Campaign:
    return get_object_or_404(campaigns_of(access_to(request.user, name, "member").benchmark), pk=key)


def _pool(request: HttpRequest, name: str, key: int) -> Pool:
    return get_object_or_404(access_to(request.user, name, "member").benchmark.pools, pk=key)


def _described(request: HttpRequest, campaign: Campaign) -> CampaignDocument:
    return describe(campaign, request.build_absolute_uri("/"))


@router.post("/benchmarks/{name}/ratings", response=UploadOut)
def add_ratings(request: HttpRequest, name: str, form: Form[RatingsIn], file: File[UploadedFile]) -> UploadOut:
    """Import a table with the columns id, system, rater, criterion and score."""
    return answer_files(request, access_to(request.user, name, "member").benchmark, plan_ratings, file, form)


@router.post("/benchmarks/{name}/preferences", response=UploadOut)
def add_preferences(request: HttpRequest, name: str, form: Form[PreferencesIn], file: File[UploadedFile]) -> UploadOut:
    """Import a table with the columns id, system_a, system_b, rater and winner."""
    return answer_files(request, access_to(request.user, name, "member").benchmark, plan_preferences, file, form)


@router.get("/benchmarks/{name}/agreement")
def get_agreement(request: HttpRequest, name: str) -> AgreementDocument:
    """Say how far the raters of each human column agree, with 95% intervals."""
    return agreement_document(access_to(request.user, name).benchmark)


@router.get("/benchmarks/{name}/campaigns", response=list[CampaignOut])
def list_campaigns(request: HttpRequest, name: str) -> list[CampaignDocument]:
    """List the campaigns in any state, newest first."""
    return [_described(request, found) for found in campaigns_of(access_to(request.user, name, "member").benchmark)]


@router.post("/benchmarks/{name}/campaigns", response=CampaignOut)
def open_campaign(request: HttpRequest, name: str, design: Body[Design]) -> CampaignDocument:
    """Open a campaign. The reply has the link for its raters."""
    return _described(request, create_campaign(access_to(request.user, name, "member").benchmark, design))


@router.post("/benchmarks/{name}/campaign-estimates", response=EstimateOut)
def estimate_campaign(request: HttpRequest, name: str, design: Body[Design]) -> Estimate:
    """Say how much work a design would take. It stores nothing."""
    return estimate(access_to(request.user, name, "member").benchmark, design)


@router.get("/benchmarks/{name}/campaigns/{campaign}", response=CampaignOut)
def get_campaign(request: HttpRequest, name: str, campaign: int) -> CampaignDocument:
    """Give a campaign's link and progress."""
    return _described(request, _campaign(request, name, campaign))


@router.patch("/benchmarks/{name}/campaigns/{campaign}", response=CampaignOut)
def steer_campaign(request: HttpRequest, name: str, campaign: int, body: CampaignChangeIn) -> CampaignDocument:
    """Rename, pause or close a campaign, or add to it. To preview a new name, change the campaign's pool."""
    found = _campaign(request, name, campaign)
    with transaction.atomic():
        if body.name is not None:
            answer_edit(request, name, POOLS, found.pool_id, NameIn(name=body.name), dry_run=False)
        change_campaign(found, **body.model_dump(exclude={"name"}))
    return _described(request, _campaign(request, name, campaign))


@router.delete("/benchmarks/{name}/campaigns/{campaign}", response=DeletionOut)
def delete_campaign(request: HttpRequest, name: str, campaign: int, confirmation: Confirmation = "") -> DeletionOut:
    """Delete a campaign with its pool and its answers. Without the confirmation, this is a preview."""
    return answer_deletion(request, name, POOLS, _campaign(request, name, campaign).pool_id, confirmation)


@router.get("/benchmarks/{name}/campaigns/{campaign}/methods")
def get_methods(request: HttpRequest, name: str, campaign: int) -> dict[str, str]:
    """Give a paragraph for a paper's methods section, from what has happened in the campaign."""
    found = _campaign(request, name, campaign)
    return {"methods": methods_paragraph(found, rater_records(found.pool, identified=False))}


@router.get("/benchmarks/{name}/pools", response=list[PoolOut])
def list_pools(request: HttpRequest, name: str) -> QuerySet[Pool]:
    """Each campaign's raters, and each imported file's."""
    return access_to(request.user, name, "member").benchmark.pools.all()


@router.patch("/benchmarks/{name}/pools/{pool}", response=PoolOut | PreviewOut)
def change_pool(request: HttpRequest, name: str, pool: int, body: PoolIn, dry_run: DryRun = False) -> Pool | PreviewOut:
    """Rename a pool, or change which columns it has."""
    return answer_edit(request, name, POOLS, pool, body, dry_run)


@router.delete("/benchmarks/{name}/pools/{pool}", response=DeletionOut)
def delete_pool(request: HttpRequest, name: str, pool: int, confirmation: Confirmation = "") -> DeletionOut:
    """Delete a pool with its ratings. Without the confirmation, this is a preview."""
    return answer_deletion(request, name, POOLS, pool, confirmation)


@router.patch("/benchmarks/{name}/criteria/{criterion}", response=CriterionOut | PreviewOut)
def change_criterion(
    request: HttpRequest, name: str, criterion: int, body: CriterionIn, dry_run: DryRun = False
) -> Criterion | PreviewOut:
    """It changes the human column that holds the criterion. The list of pools gives their criteria."""
    return answer_edit(request, name, CRITERIA, criterion, body, dry_run)


@router.delete("/benchmarks/{name}/criteria/{criterion}", response=DeletionOut)
def delete_criterion(request: HttpRequest, name: str, criterion: int, confirmation: Confirmation = "") -> DeletionOut:
    """Delete an imported human column with its ratings. Without the confirmation, this is a preview."""
    return answer_deletion(request, name, CRITERIA, criterion, confirmation)


@router.get("/benchmarks/{name}/pools/{pool}/raters", response=list[RaterRecord])
def list_raters(request: HttpRequest, name: str, pool: int) -> list[RaterRecord]:
    """Give each rater's record. Only owners are told the raters' own ids."""
    return rater_records(_pool(request, name, pool), identified=access_to(request.user, name).sees_rater_ids)


@router.patch("/benchmarks/{name}/pools/{pool}/raters/{rater}", response=ExclusionIn)
def exclude_rater(request: HttpRequest, name: str, pool: int, rater: str, body: ExclusionIn) -> ExclusionIn:
    """Exclude or restore a rater, who is named by a pseudonym such as rater-3."""
    set_excluded(_pool(request, name, pool), rater, body.excluded, body.reason)
    return body


@router.get("/benchmarks/{name}/pools/{pool}/answers")
def export_answers(
    request: HttpRequest,
    name: str,
    pool: int,
    format: ExportFormat = "csv",
    worker_ids: WorkerIds = False,
    excluded: WithExcluded = False,
) -> HttpResponseBase:
    """Download a pool's ratings or preferences, as a table that can be imported again."""
    access = access_to(request.user, name)
    return answers_file(access, _pool(request, name, pool), format, worker_ids=worker_ids, excluded=excluded)


@router.post("/benchmarks/{name}/pool-merges", response=MergeIn | PreviewOut)
def merge_pools(request: HttpRequest, name: str, body: MergeIn, dry_run: DryRun = False) -> MergeIn | PreviewOut:
    """Let one pool's ratings count in another's columns, or separate them again."""
    access = access_to(request.user, name, "owner")
    planner = partial(plan_pool_merge, access, body.pool, body.into)
    return answer_correction(access.benchmark, planner, dry_run, lambda: body)
