"""What the API's PATCH and DELETE endpoints share."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Schema

from evalhub.benchmarks.access import access_to
from evalhub.benchmarks.corrections.correctable import Correctable, RowT
from evalhub.benchmarks.corrections.plans import Planner, make_correction
from evalhub.benchmarks.models import Benchmark
from evalhub.common.schemas import StrictIn, Text
from evalhub.jobs.control import wake_worker

DryRun = Annotated[bool, Query(description="Return a preview of all that would change, and change nothing.")]
Confirmation = Annotated[str, Query(description="From this call's preview. Without it, nothing is deleted.")]
ResultT = TypeVar("ResultT")


class EditIn(StrictIn):
    """Fields that are left out keep their values."""

    def changes(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class NameIn(EditIn):
    name: Text


class PreviewOut(Schema):
    lines: list[str] = Field(description="All that goes or changes.")


class DeletionOut(PreviewOut):
    deleted: bool
    confirmation: str = Field(description="Send this back to delete.")


def answer_correction(
    benchmark: Benchmark | None, planner: Planner, dry_run: bool, result: Callable[[], ResultT]
) -> PreviewOut | ResultT:
    if dry_run:
        return PreviewOut(lines=planner().lines)
    wake_worker(make_correction(benchmark, planner).jobs)
    return result()


def answer_edit(
    request: HttpRequest, name: str, kind: Correctable[RowT], key: int, body: EditIn, dry_run: bool
) -> PreviewOut | RowT:
    plan_edit = kind.plan_edit
    assert plan_edit
    access = access_to(request.user, name, kind.edited_by, kind.benchmarks)
    rows = kind.rows(access.benchmark).filter(pk=key)
    return answer_correction(
        access.benchmark, lambda: plan_edit(access, get_object_or_404(rows), **body.changes()), dry_run, rows.get
    )


def confirm_deletion(benchmark: Benchmark, planner: Planner, confirmation: str) -> DeletionOut:
    if confirmation:
        corrected = make_correction(benchmark, planner, confirmation)
        wake_worker(corrected.jobs)
        correction = corrected.correction
    else:
        correction = planner()
    return DeletionOut(deleted=bool(confirmation), lines=correction.lines, confirmation=correction.confirmation)


def answer_deletion(
    request: HttpRequest, name: str, kind: Correctable[RowT], key: int, confirmation: str
) -> DeletionOut:
    access = access_to(request.user, name, kind.deleted_by, kind.benchmarks)
    rows = kind.rows(access.benchmark).filter(pk=key)
    return confirm_deletion(access.benchmark, lambda: kind.plan_deletion(access, get_object_or_404(rows)), confirmation)
