from dataclasses import asdict
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, UploadedFile

from annotation import campaigns
from annotation.add_ratings import plan_ratings
from annotation.models import Campaign
from annotation.pools import merge_pool
from evalhub.accounts.access import access_to
from evalhub.benchmarks.texts import SystemFinder
from evalhub.benchmarks.upload_endpoints import Text, UploadIn, UploadOut, answer_files

router = Router(tags=["ratings"])


class RatingsIn(UploadIn):
    pool: Text = Field("", description="Default: the file's name.")
    scale: Text = Field("", description="Such as 1:5; or relative, or unbounded.")
    lower_is_better: bool | None = None
    replace: bool = False


class CampaignIn(Schema):
    name: Text
    systems: list[Text]
    criteria: list[Text]
    item_count: int | None = Field(None, ge=1, description="Default: all.")
    raters_per_output: int = Field(1, ge=1, le=campaigns.MOST_RATERS_PER_OUTPUT)
    show_source: bool = False
    instructions: Text = ""
    seed: int = Field(0, ge=0, lt=2**31)


class OpenIn(Schema):
    is_open: bool


class CampaignOut(OpenIn):
    id: int
    name: str
    link: str
    finished: int
    wanted: int
    raters: int


class MergeIn(Schema):
    pool: Text
    into: Text | None = Field(description="Null separates the pool again.")


def _describe(request: HttpRequest, campaign: Campaign) -> dict[str, Any]:
    link = request.build_absolute_uri(campaign.rater_path)
    fields = {"id": campaign.pk, "name": campaign.pool.name, "is_open": campaign.is_open, "link": link}
    return fields | asdict(campaigns.progress_of(campaign))


@router.post("/benchmarks/{name}/ratings", response=UploadOut)
def add_ratings(request: HttpRequest, name: str, form: Form[RatingsIn], file: File[UploadedFile]) -> UploadOut:
    return answer_files(request, access_to(request.user, name, "member").benchmark, plan_ratings, file, form)


@router.get("/benchmarks/{name}/campaigns", response=list[CampaignOut])
def list_campaigns(request: HttpRequest, name: str) -> list[dict[str, Any]]:
    benchmark = access_to(request.user, name, "member").benchmark
    return [_describe(request, campaign) for campaign in campaigns.campaigns_of(benchmark)]


@router.post("/benchmarks/{name}/campaigns", response=CampaignOut)
def create_campaign(request: HttpRequest, name: str, body: CampaignIn) -> dict[str, Any]:
    benchmark = access_to(request.user, name, "member").benchmark
    options: dict[str, Any] = body.model_dump() | {"systems": list(map(SystemFinder(benchmark).labelled, body.systems))}
    return _describe(request, campaigns.create_campaign(benchmark, **options))


@router.patch("/benchmarks/{name}/campaigns/{campaign}", response=CampaignOut)
def change_campaign(request: HttpRequest, name: str, campaign: int, body: OpenIn) -> dict[str, Any]:
    found = get_object_or_404(campaigns.campaigns_of(access_to(request.user, name, "member").benchmark), pk=campaign)
    campaigns.set_open(found, body.is_open)
    return _describe(request, found)


@router.post("/benchmarks/{name}/pool-merges", response=MergeIn)
def merge_pools(request: HttpRequest, name: str, body: MergeIn) -> MergeIn:
    merge_pool(access_to(request.user, name, "owner").benchmark, body.pool, body.into)
    return body
