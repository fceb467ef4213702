from functools import partial
from typing import Any, Literal

from django.db import transaction
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Body, Field, File, Form, Router, Schema, UploadedFile

from annotation.campaigns.design import Design
from annotation.campaigns.estimate import estimate
from annotation.campaigns.lifecycle import campaigns_of, change_campaign, create_campaign
from annotation.campaigns.outlook import describe
from annotation.corrections.criteria import CRITERIA
from annotation.corrections.pools import POOLS, plan_pool_merge
from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from annotation.models import Campaign, Criterion, Pool, State
from annotation.results.agreement import agreement_document
from annotation.results.methods import methods_paragraph
from annotation.results.raters import RaterRecord, rater_records, set_excluded
from annotation.results.views import answers_file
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
from evalhub.benchmarks.uploads.endpoints import UploadIn, UploadOut, answer_files
from evalhub.common.schemas import StrictIn, Text

router = Router(tags=["ratings"])


class PreferencesIn(UploadIn):
    pool: Text = Field("", description="Default: the file's name.")
    replace: bool = False


class RatingsIn(PreferencesIn):
    scale: Text = Field("", description="Such as 1:5; or relative, or unbounded.")
    missing: Text = Field("", description="Numbers that stand for a missing rating, such as -999,99.")
    lower_is_better: bool | None = None


class CampaignChangeIn(StrictIn):
    name: Text | None = None
    state: State | None = None
    add_systems: list[Text] = []
    budget: int | None = Field(None, ge=1, lt=2**31)
    stop_when_settled: bool | None = None


class CampaignOut(Schema):
    id: int
    name: str
    state: str
    link: str
    systems: list[str]
    finished: int
    wanted: int
    raters: int
    race: dict[str, Any] | None = Field(description="For find-best: who leads, and whether to go on.")


class EstimateOut(Schema):
    items: int
    systems: int
    ratings: int
    checks: int
    hours: float
    summary: str


class CriterionOut(Schema):
    id: int
    name: str
    higher_is_better: bool


class CriterionIn(EditIn):
    name: Text | None = None
    higher_is_better: bool | None = None


class PoolOut(Schema):
    id: int
    name: str
    standardised: bool
    criteria: list[CriterionOut]


class PoolIn(EditIn):
    name: Text | None = None
    standardised: bool | None = None
    plain_names: bool = Field(False, description="Name its columns like human:fluency, and other pools' by their pool.")


class ExclusionIn(Schema):
    excluded: bool
    reason: Text = ""


class MergeIn(Schema):
    pool: Text
    into: Text | None = Field(description="Null separates the pool again.")


def _campaign(request: HttpRequest, name: str, key: int) -> Campaign:
    return get_object_or_404(campaigns_of(access_to(request.user, name, "member").benchmark), pk=key)


def _pool(request: HttpRequest, name: str, key: int) -> Pool:
    return get_object_or_404(access_to(request.user, name, "member").benchmark.pools, pk=key)


def _described(request: HttpRequest, campaign: Campaign) -> dict[str, Any]:
    return describe(campaign, request.build_absolute_uri("/"))


@router.post("/benchmarks/{name}/ratings", response=UploadOut)
def add_ratings(request: HttpRequest, name: str, form: Form[RatingsIn], file: File[UploadedFile]) -> UploadOut:
    return answer_files(request, access_to(request.user, name, "member").benchmark, plan_ratings, file, form)


@router.post("/benchmarks/{name}/preferences", response=UploadOut)
def add_preferences(request: HttpRequest, name: str, form: Form[PreferencesIn], file: File[UploadedFile]) -> UploadOut:
    return answer_files(request, access_to(request.user, name, "member").benchmark, plan_preferences, file, form)


@router.get("/benchmarks/{name}/agreement")
def get_agreement(request: HttpRequest, name: str) -> dict[str, Any]:
    return agreement_document(access_to(request.user, name).benchmark)


@router.get("/benchmarks/{name}/campaigns", response=list[CampaignOut])
def list_campaigns(request: HttpRequest, name: str) -> list[dict[str, Any]]:
    return [_described(request, found) for found in campaigns_of(access_to(request.user, name, "member").benchmark)]


@router.post("/benchmarks/{name}/campaigns", response=CampaignOut)
def open_campaign(request: HttpRequest, name: str, design: Body[Design]) -> dict[str, Any]:
    return _described(request, create_campaign(access_to(request.user, name, "member").benchmark, design))


@router.post("/benchmarks/{name}/campaign-estimates", response=EstimateOut)
def estimate_campaign(request: HttpRequest, name: str, design: Body[Design]) -> Any:
    """Stores nothing."""
    return estimate(access_to(request.user, name, "member").benchmark, design)


@router.get("/benchmarks/{name}/campaigns/{campaign}", response=CampaignOut)
def get_campaign(request: HttpRequest, name: str, campaign: int) -> dict[str, Any]:
    return _described(request, _campaign(request, name, campaign))


@router.patch("/benchmarks/{name}/campaigns/{campaign}", response=CampaignOut)
def steer_campaign(request: HttpRequest, name: str, campaign: int, body: CampaignChangeIn) -> dict[str, Any]:
    """To preview a new name, change the campaign's pool."""
    found = _campaign(request, name, campaign)
    with transaction.atomic():
        if body.name is not None:
            answer_edit(request, name, POOLS, found.pool_id, NameIn(name=body.name), dry_run=False)
        change_campaign(found, **body.model_dump(exclude={"name"}))
    return _described(request, _campaign(request, name, campaign))


@router.delete("/benchmarks/{name}/campaigns/{campaign}", response=DeletionOut)
def delete_campaign(request: HttpRequest, name: str, campaign: int, confirmation: Confirmation = "") -> DeletionOut:
    return answer_deletion(request, name, POOLS, _campaign(request, name, campaign).pool_id, confirmation)


@router.get("/benchmarks/{name}/campaigns/{campaign}/methods")
def get_methods(request: HttpRequest, name: str, campaign: int) -> dict[str, str]:
    found = _campaign(request, name, campaign)
    return {"methods": methods_paragraph(found, rater_records(found.pool, identified=False))}


@router.get("/benchmarks/{name}/pools", response=list[PoolOut])
def list_pools(request: HttpRequest, name: str) -> Any:
    """Each campaign's raters, and each imported file's."""
    return access_to(request.user, name, "member").benchmark.pools.all()


@router.patch("/benchmarks/{name}/pools/{pool}", response=PoolOut | PreviewOut)
def change_pool(request: HttpRequest, name: str, pool: int, body: PoolIn, dry_run: DryRun = False) -> Pool | PreviewOut:
    return answer_edit(request, name, POOLS, pool, body, dry_run)


@router.delete("/benchmarks/{name}/pools/{pool}", response=DeletionOut)
def delete_pool(request: HttpRequest, name: str, pool: int, confirmation: Confirmation = "") -> DeletionOut:
    return answer_deletion(request, name, POOLS, pool, confirmation)


@router.patch("/benchmarks/{name}/criteria/{criterion}", response=CriterionOut | PreviewOut)
def change_criterion(
    request: HttpRequest, name: str, criterion: int, body: CriterionIn, dry_run: DryRun = False
) -> Criterion | PreviewOut:
    """It changes the human column that holds the criterion. The list of pools gives their criteria."""
    return answer_edit(request, name, CRITERIA, criterion, body, dry_run)


@router.delete("/benchmarks/{name}/criteria/{criterion}", response=DeletionOut)
def delete_criterion(request: HttpRequest, name: str, criterion: int, confirmation: Confirmation = "") -> DeletionOut:
    return answer_deletion(request, name, CRITERIA, criterion, confirmation)


@router.get("/benchmarks/{name}/pools/{pool}/raters", response=list[RaterRecord])
def list_raters(request: HttpRequest, name: str, pool: int) -> list[RaterRecord]:
    return rater_records(_pool(request, name, pool), identified=access_to(request.user, name).sees_rater_ids)


@router.patch("/benchmarks/{name}/pools/{pool}/raters/{rater}", response=ExclusionIn)
def exclude_rater(request: HttpRequest, name: str, pool: int, rater: str, body: ExclusionIn) -> ExclusionIn:
    set_excluded(_pool(request, name, pool), rater, body.excluded, body.reason)
    return body


@router.get("/benchmarks/{name}/pools/{pool}/answers")
def export_answers(
    request: HttpRequest,
    name: str,
    pool: int,
    format: Literal["csv", "jsonl", "xlsx"] = "csv",
    worker_ids: bool = False,
    excluded: bool = False,
) -> HttpResponseBase:
    return answers_file(access_to(request.user, name), _pool(request, name, pool), format, worker_ids, excluded)


@router.post("/benchmarks/{name}/pool-merges", response=MergeIn | PreviewOut)
def merge_pools(request: HttpRequest, name: str, body: MergeIn, dry_run: DryRun = False) -> MergeIn | PreviewOut:
    access = access_to(request.user, name, "owner")
    planner = partial(plan_pool_merge, access, body.pool, body.into)
    return answer_correction(access.benchmark, planner, dry_run, lambda: body)
