"""What the API's PATCH and DELETE endpoints share."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Schema

from evalhub.benchmarks.access import access_to
from evalhub.benchmarks.corrections.correctable import Correctable, RowT
from evalhub.benchmarks.corrections.plans import Correction, Planner, make_correction
from evalhub.benchmarks.models import Benchmark
from evalhub.common.schemas import StrictIn, Text
from evalhub.jobs.control import wake_worker

DryRun = Annotated[bool, Query(description="Return a preview of all that would change, and change nothing.")]
Confirmation = Annotated[str, Query(description="Take it from this call's preview. Without it, nothing is deleted.")]
ResultT = TypeVar("ResultT")


class EditIn(StrictIn):
    """Fields that are left out keep their values."""

    def changes(self) -> dict[str, Any]:
        """The fields that were given, as keywords for the planner."""
        return self.model_dump(exclude_none=True)


class NameIn(EditIn):
    """For something of which only the name can change."""

    name: Text = Field(description="It gets this name.")


class PreviewOut(Schema):
    """What a dry run returns."""

    lines: list[str] = Field(description="They say all that goes or changes.")


class DeletionOut(PreviewOut):
    """A deletion's preview, or what it has done."""

    deleted: bool = Field(description="It is false for a preview.")
    confirmation: str = Field(description="Send this back to delete.")


def answer_correction(
    benchmark: Benchmark | None, planner: Planner, dry_run: bool, result: Callable[[], ResultT]
) -> PreviewOut | ResultT:
    """The preview for a dry run. Otherwise the correction is made, and `result` is asked for afterwards."""
    if dry_run:
        return PreviewOut(lines=planner().lines)
    wake_worker(make_correction(benchmark, planner).jobs)
    return result()


def answer_edit(
    request: HttpRequest, name: str, correctable: Correctable[RowT], key: int, body: EditIn, dry_run: bool
) -> PreviewOut | RowT:
    """Edit the row with that key, if the caller may. Returns the preview, or the row as it then is."""
    plan_edit = correctable.plan_edit
    assert plan_edit
    access = access_to(request.user, name, correctable.edited_by, correctable.benchmarks)
    rows = correctable.rows(access.benchmark).filter(pk=key)

    def planner() -> Correction:
        return plan_edit(access, get_object_or_404(rows), **body.changes())

    return answer_correction(access.benchmark, planner, dry_run, result=rows.get)


def confirm_deletion(benchmark: Benchmark, planner: Planner, confirmation: str) -> DeletionOut:
    """Without a confirmation it only returns the preview, which holds one."""
    if confirmation:
        corrected = make_correction(benchmark, planner, confirmation)
        wake_worker(corrected.jobs)
        correction = corrected.correction
    else:
        correction = planner()
    return DeletionOut(deleted=bool(confirmation), lines=correction.lines, confirmation=correction.confirmation)


def answer_deletion(
    request: HttpRequest, name: str, correctable: Correctable[RowT], key: int, confirmation: str
) -> DeletionOut:
    """Preview or delete the row with that key, if the caller may."""
    access = access_to(request.user, name, correctable.deleted_by, correctable.benchmarks)
    rows = correctable.rows(access.benchmark).filter(pk=key)
    return confirm_deletion(
        access.benchmark, lambda: correctable.plan_deletion(access, get_object_or_404(rows)), confirmation
    )
