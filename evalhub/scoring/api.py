"""The endpoints for metrics, columns and imported scores."""

from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, UploadedFile

from evalhub.benchmarks.access import access_to
from evalhub.benchmarks.corrections.endpoints import DryRun, EditIn, PreviewOut, answer_correction, answer_edit
from evalhub.benchmarks.uploads.endpoints import MappedUploadIn, UploadOut, answer_files
from evalhub.common.schemas import StrictIn, Text
from evalhub.jobs.control import wake_worker
from evalhub.jobs.models import Job
from evalhub.jobs.schemas import JobOut
from evalhub.scoring import columns
from evalhub.scoring.add_scores import plan_scores
from evalhub.scoring.catalogue import describe_metrics
from evalhub.scoring.corrections import COLUMNS, plan_column_deletion, plan_score_correction
from evalhub.scoring.models import MetricColumn
from evalhub.scoring.queueing import queue_scoring

router = Router(tags=["scoring"])


class ScoresIn(MappedUploadIn):
    """What a file of scores cannot say itself."""

    lower_is_better: Text = Field("", description="Name the metrics where lower is better, comma-separated.")
    higher_is_better: Text = Field("", description="Name the columns in which lower wrongly counts as better.")
    missing: Text = Field("", description="These numbers, such as -999, stand for a missing score.")
    keep_outliers: bool = Field(False, description="Take a score such as -999 as real.")
    replace: bool = Field(False, description="Replace the stored scores that the file has rows for.")


class ColumnIn(StrictIn):
    """A metric to add to the leaderboard."""

    metric: Text = Field(description="Name one of those that /api/metrics lists.")
    options: dict[str, Any] = Field({}, description="Set the metric's options, as /api/metrics describes them.")
    name: Text = Field("", description="The column gets this name, or by default the metric's.")


class ColumnOut(Schema):
    """A column of computed scores, or with an empty `metric`, of imported ones."""

    id: int
    name: str
    metric: str
    signature: str
    higher_is_better: bool | None


class ColumnEditIn(EditIn):
    """Fields that are left out keep their values."""

    name: Text | None = Field(None, description="The column gets this name.")
    options: dict[Text, Any] | None = Field(None, description="These options change. Null gives one its default.")
    higher_is_better: bool | None = Field(None, description="Say which end of imported scores is better.")
    uses_references: bool | None = Field(None, description="Mark imported scores if the references change.")


class ScoreIn(EditIn):
    """One imported score."""

    system: Text = Field(description="The score is this system's.")
    item: Text = Field("", description="Give the item's id, or nothing for a score of the whole system.")
    score: float | None = Field(description="Null removes the score.", allow_inf_nan=False)
    keep_outliers: bool = Field(False, description="Take a score such as -999 as real.")


class Started(Schema):
    """The jobs that compute the scores, which can be followed under /jobs."""

    jobs: list[JobOut]


def _started(jobs: list[Job]) -> dict[str, list[Job]]:
    wake_worker(jobs)
    return {"jobs": jobs}


@router.get("/metrics", response=dict[str, Any])
def list_metrics(request: HttpRequest) -> dict[str, Any]:
    """Each metric, with the JSON Schema of its options."""
    return describe_metrics()


@router.post("/benchmarks/{name}/scores", response=UploadOut)
def add_scores(request: HttpRequest, name: str, form: Form[ScoresIn], file: File[UploadedFile]) -> UploadOut:
    """Import scores that were computed elsewhere."""
    benchmark = access_to(request.user, name, "member").benchmark
    return answer_files(request, benchmark, plan_scores, file, form)


@router.get("/benchmarks/{name}/columns", response=list[ColumnOut])
def list_columns(request: HttpRequest, name: str) -> QuerySet[MetricColumn]:
    """The columns of computed and of imported scores, without people's."""
    return access_to(request.user, name).benchmark.columns.all()


@router.post("/benchmarks/{name}/columns", response=Started)
def add_column(request: HttpRequest, name: str, body: ColumnIn) -> dict[str, list[Job]]:
    """Add a metric to the leaderboard, and score every system with it."""
    benchmark = access_to(request.user, name, "member").benchmark
    return _started(columns.add_column(benchmark, body.metric, body.options, body.name))


@router.patch("/benchmarks/{name}/columns/{column}", response=ColumnOut | PreviewOut)
def edit_column(
    request: HttpRequest, name: str, column: int, body: ColumnEditIn, dry_run: DryRun = False
) -> MetricColumn | PreviewOut:
    """Rename a column, or change its options or direction. With other options it is scored again."""
    return answer_edit(request, name, COLUMNS, column, body, dry_run)


@router.put("/benchmarks/{name}/columns/{column}/score", response=ScoreIn | PreviewOut)
def correct_score(
    request: HttpRequest, name: str, column: int, body: ScoreIn, dry_run: DryRun = False
) -> ScoreIn | PreviewOut:
    """Set or remove one imported score."""
    access = access_to(request.user, name, "member")
    found = get_object_or_404(access.benchmark.columns, pk=column)
    planner = partial(plan_score_correction, access, found, **body.model_dump())
    return answer_correction(access.benchmark, planner, dry_run, lambda: body)


@router.delete("/benchmarks/{name}/columns/{column}", response=list[ColumnOut] | PreviewOut)
def remove_column(
    request: HttpRequest, name: str, column: int, dry_run: DryRun = False
) -> list[MetricColumn] | PreviewOut:
    """It takes no confirmation, and returns the columns that are left."""
    access = access_to(request.user, name, "owner")
    benchmark = access.benchmark
    planner = partial(plan_column_deletion, access, get_object_or_404(benchmark.columns, pk=column))
    return answer_correction(benchmark, planner, dry_run, lambda: list(benchmark.columns.all()))


@router.post("/benchmarks/{name}/rescore", response=Started)
def rescore(request: HttpRequest, name: str) -> dict[str, list[Job]]:
    """Compute the missing and outdated scores."""
    benchmark = access_to(request.user, name, "member").benchmark
    return _started(queue_scoring(benchmark, recheck_models=True))
