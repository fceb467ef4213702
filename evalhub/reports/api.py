from functools import partial
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from pydantic import ConfigDict

from evalhub.benchmarks.access import access_to, signed_in
from evalhub.benchmarks.corrections.endpoints import (
    Confirmation,
    DeletionOut,
    DryRun,
    NameIn,
    PreviewOut,
    answer_correction,
    confirm_deletion,
)
from evalhub.benchmarks.splits import Split
from evalhub.common.pages import download
from evalhub.common.schemas import Text
from evalhub.common.tables import json_text
from evalhub.readers import MAX_ITEMS
from evalhub.reports.board import Board
from evalhub.reports.board_report import build_report
from evalhub.reports.browse import describe_items, find_items, outputs_for, sources_file
from evalhub.reports.corrections import (
    plan_combination_deletion,
    plan_snapshot_deletion,
    plan_suite_deletion,
    plan_suite_rename,
)
from evalhub.reports.models import Suite
from evalhub.reports.options import REPORTS
from evalhub.reports.options.base import Entry
from evalhub.reports.options.trust import Combination
from evalhub.reports.report import Report
from evalhub.reports.snapshots import Frozen, freeze, visible_snapshots
from evalhub.reports.suites import own_suite, save_suite, visible_suites
from evalhub.reports.trust.combination import CombinationReport
from evalhub.reports.views import suite_report

router = Router(tags=["reports"])
Format = Literal["json", "jsonl", "csv", "xlsx", "md", "tex", "svg", "png", "pdf"]


class ItemOut(Schema):
    number: int
    id: str
    source: str
    keywords: list[str]
    references: dict[str, str] | None = Field(description="By set. Null where they are hidden.")
    fields: dict[str, Any] | None


class OutputOut(Schema):
    system: str
    samples: dict[str, str]
    scores: dict[str, float | None]
    flags: dict[str, list[str]]
    explanations: dict[str, str]


class ItemWithOutputs(ItemOut):
    outputs: list[OutputOut]


class ItemQuery(Schema):
    q: str = Field("", description="An id, or a piece of the source.")
    offset: int = Field(0, ge=0, le=MAX_ITEMS)
    limit: int = Field(100, ge=1, le=1000)


@router.get("/benchmarks/{name}/items", response=list[ItemOut])
def list_items(request: HttpRequest, name: str, query: Query[ItemQuery]) -> list[dict[str, Any]]:
    access = access_to(request.user, name)
    return describe_items(access, list(find_items(access, query.q)[query.offset : query.offset + query.limit]))


@router.get("/benchmarks/{name}/sources")
def get_sources(
    request: HttpRequest, name: str, format: Literal["jsonl", "csv", "xlsx", "txt"] = "jsonl"
) -> HttpResponseBase:
    """Every item's id and source: what a submitter needs."""
    return sources_file(access_to(request.user, name), format)


@router.get("/benchmarks/{name}/items/{number}", response=ItemWithOutputs)
def get_item(request: HttpRequest, name: str, number: int) -> dict[str, Any]:
    """Items are numbered from 1, in the order of their file."""
    access = access_to(request.user, name)
    item = get_object_or_404(access.benchmark.items, position=number - 1)
    return describe_items(access, [item])[0] | {"outputs": outputs_for(Board(access), item)}


def _respond(report: Report, format_name: str, filename: str) -> HttpResponseBase:
    if format_name == "json":
        return HttpResponse(json_text(report.document()), content_type="application/json")
    return download(report.open(format_name), f"{filename}.{format_name}")


def _add_endpoint(report_name: str, entry: Entry) -> None:
    def get(request: HttpRequest, name: str, query: Any, format: Format = "json") -> HttpResponseBase:
        report = build_report(
            report_name, Board(access_to(request.user, name, kind=entry.kind)), query.model_dump(exclude_unset=True)
        )
        return _respond(report, format, f"{name}-{report_name}")

    get.__annotations__["query"] = Query[entry.options]  # type: ignore[name-defined,misc]
    get.__name__ = f"get_{report_name.replace('-', '_')}"
    router.get(f"/benchmarks/{{name}}/{report_name}", summary=entry.title, description=entry.summary)(get)


for _name, _entry in REPORTS.items():
    _add_endpoint(_name, _entry)


class CombinationIn(Combination):
    # A mistyped key must not store the default combination.
    model_config = ConfigDict(extra="forbid")


@router.post("/benchmarks/{name}/combinations")
def add_combination(request: HttpRequest, name: str, body: CombinationIn) -> dict[str, str]:
    """Fit it, and add it as a column."""
    stored = CombinationReport(Board(access_to(request.user, name, "member")), body).store()
    return {"column": stored.column_name, "description": stored.description}


@router.delete("/benchmarks/{name}/combinations", response=dict[str, bool] | PreviewOut)
def remove_combination(
    request: HttpRequest, name: str, criterion: Text = "", dry_run: DryRun = False
) -> dict[str, bool] | PreviewOut:
    """It takes no confirmation."""
    access = access_to(request.user, name, "member")
    found = access.benchmark.combinations.filter(criterion=criterion).first()
    if not found:
        return PreviewOut(lines=[]) if dry_run else {"removed": False}
    planner = partial(plan_combination_deletion, access, found)
    return answer_correction(access.benchmark, planner, dry_run, lambda: {"removed": True})


@router.post("/benchmarks/{name}/snapshots")
def take_snapshot(request: HttpRequest, name: str, split: Split | None = None) -> dict[str, str]:
    """Freeze the leaderboard under an address that can be cited."""
    snapshot = freeze(
        build_report("leaderboard", Board(access_to(request.user, name, "member", "any")), {"split": split})
    )
    return {"key": snapshot.key, "link": request.build_absolute_uri(snapshot.get_absolute_url())}


@router.get("/benchmarks/{name}/snapshots/{key}")
def get_snapshot(request: HttpRequest, name: str, key: str, format: Format = "json") -> HttpResponseBase:
    snapshot = get_object_or_404(visible_snapshots(access_to(request.user, name, kind="any")), key=key)
    return _respond(Frozen(snapshot), format, f"{name}-{key}")


@router.delete("/benchmarks/{name}/snapshots/{key}", response=DeletionOut)
def delete_snapshot(request: HttpRequest, name: str, key: str, confirmation: Confirmation = "") -> DeletionOut:
    access = access_to(request.user, name, "owner", "any")
    planner = partial(plan_snapshot_deletion, access, get_object_or_404(access.benchmark.snapshots, key=key))
    return confirm_deletion(access.benchmark, planner, confirmation)


class SuiteIn(Schema):
    benchmarks: list[Text]


class SuiteQuery(Schema):
    column: Text = ""
    where: list[Text] = Field([], max_length=50, description="FIELD=VALUE keeps only those items, in every track.")


def _tracks(suite: Suite) -> dict[str, Any]:
    return {"name": suite.name, "benchmarks": [benchmark.name for benchmark in suite.benchmarks.all()]}


@router.get("/suites")
def list_suites(request: HttpRequest) -> list[dict[str, Any]]:
    return list(map(_tracks, visible_suites(request.user).prefetch_related("benchmarks")))


@router.put("/suites/{suite}")
def put_suite(request: HttpRequest, suite: str, body: SuiteIn) -> dict[str, Any]:
    user = signed_in(request)
    return _tracks(save_suite(suite, [access_to(user, name, kind="any").benchmark for name in body.benchmarks], user))


@router.get("/suites/{suite}")
def get_suite(request: HttpRequest, suite: str, query: Query[SuiteQuery], format: Format = "json") -> HttpResponseBase:
    """Ranks in each track, and overall."""
    return _respond(suite_report(request, suite, query.column, query.where), format, suite)


@router.patch("/suites/{suite}", response=dict[str, Any] | PreviewOut)
def rename_suite(
    request: HttpRequest, suite: str, body: NameIn, dry_run: DryRun = False
) -> dict[str, Any] | PreviewOut:
    found = own_suite(request.user, suite)
    planner = partial(plan_suite_rename, found, name=body.name)
    return answer_correction(None, planner, dry_run, lambda: _tracks(Suite.objects.get(pk=found.pk)))


@router.delete("/suites/{suite}", response=dict[str, bool] | PreviewOut)
def delete_suite(request: HttpRequest, suite: str, dry_run: DryRun = False) -> dict[str, bool] | PreviewOut:
    """It takes no confirmation."""
    planner = partial(plan_suite_deletion, own_suite(request.user, suite))
    return answer_correction(None, planner, dry_run, lambda: {"removed": True})
