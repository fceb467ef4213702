"""What the API's upload endpoints share."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from ninja import Field, Schema, UploadedFile

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.uploads.mapping_options import FILL_HELP, MAP_HELP, WHERE_HELP
from evalhub.benchmarks.uploads.staging import temporary_stage
from evalhub.common.schemas import StrictIn, Text
from evalhub.jobs.control import wake_worker
from evalhub.jobs.schemas import JobOut
from evalhub.readers import ColumnMapping
from metrics.errors import InputError


class UploadIn(StrictIn):
    """The base of every upload's text fields."""

    dry_run: bool = Field(False, description="Return the preview, and store nothing.")


class MappedUploadIn(UploadIn):
    """The base of the text fields of an upload that has tables. Each of the three can be repeated."""

    map: list[Text] = Field([], description=MAP_HELP)
    fill: list[Text] = Field([], description=FILL_HELP)
    where: list[Text] = Field([], description=WHERE_HELP)

    def planner_options(self) -> dict[str, Any]:
        """The fields as the planner's keywords."""
        options = self.model_dump(exclude=set(MappedUploadIn.model_fields))
        return options | {"mapping": ColumnMapping.parse(self.map, self.fill, self.where)}


class UploadOut(Schema):
    """An upload's preview, whether it was stored, and the jobs that score it."""

    stored: bool
    summary: str
    preview: list[dict[str, str]]
    notes: list[str]
    warnings: list[str]
    jobs: list[JobOut]


def refuse_unknown_fields(request: HttpRequest, form: Schema) -> None:
    """django-ninja drops them before the schema sees them."""
    for unknown in request.POST.keys() - type(form).model_fields.keys():
        raise InputError(f"{unknown!r} is not one of the text fields: {', '.join(type(form).model_fields)}.")


def answer_upload(
    request: HttpRequest, benchmark: Benchmark | None, planner: Callable[[], Plan], form: UploadIn
) -> UploadOut:
    """Store an upload, unless it is a dry run, and wake a worker to score it."""
    refuse_unknown_fields(request, form)
    outcome = carry_out(benchmark, planner, dry_run=form.dry_run)
    wake_worker(outcome.jobs)
    plan = outcome.plan
    return UploadOut(
        stored=outcome.stored,
        summary=plan.summary,
        preview=[dict(zip(plan.header, row, strict=True)) for row in plan.rows],
        notes=plan.notes,
        warnings=plan.warnings,
        jobs=[JobOut.from_orm(job) for job in outcome.jobs],
    )


def answer_files(
    request: HttpRequest,
    benchmark: Benchmark,
    planner: Callable[..., Plan],
    files: UploadedFile | list[UploadedFile],
    form: MappedUploadIn,
) -> UploadOut:
    """The form's fields are named after the planner's options."""
    with temporary_stage() as stage:
        paths = [stage.save(file) for file in files] if isinstance(files, list) else stage.save(files)
        options = form.planner_options()
        return answer_upload(request, benchmark, lambda: planner(benchmark, paths, **options), form)
