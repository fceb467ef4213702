from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, UploadedFile

from evalhub.accounts.access import access_to
from evalhub.benchmarks.upload_endpoints import Text, UploadIn, UploadOut, answer_files
from evalhub.jobs.api import JobOut
from evalhub.jobs.control import wake_worker
from evalhub.jobs.models import Job
from evalhub.scoring import columns
from evalhub.scoring.add_scores import plan_scores
from evalhub.scoring.catalogue import describe_metrics
from evalhub.scoring.models import MetricColumn

router = Router(tags=["scoring"])


class ScoresIn(UploadIn):
    lower_is_better: Text = Field("", description="The metrics where lower is better, comma-separated.")
    replace: bool = False


class ColumnIn(Schema):
    metric: Text
    options: dict[str, Any] = Field({}, description="As /api/metrics describes them.")
    name: Text = ""


class ColumnOut(Schema):
    id: int
    name: str
    metric: str
    signature: str


class Started(Schema):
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
    return answer_files(request, access_to(request.user, name, "member").benchmark, plan_scores, file, form)


@router.get("/benchmarks/{name}/columns", response=list[ColumnOut])
def list_columns(request: HttpRequest, name: str) -> QuerySet[MetricColumn]:
    return access_to(request.user, name).benchmark.columns.all()


@router.post("/benchmarks/{name}/columns", response=Started)
def add_column(request: HttpRequest, name: str, body: ColumnIn) -> dict[str, list[Job]]:
    benchmark = access_to(request.user, name, "member").benchmark
    return _started(columns.add_column(benchmark, body.metric, body.options, body.name))


@router.delete("/benchmarks/{name}/columns/{column}", response=list[ColumnOut])
def remove_column(request: HttpRequest, name: str, column: int) -> QuerySet[MetricColumn]:
    benchmark = access_to(request.user, name, "owner").benchmark
    columns.remove_column(benchmark, column)
    return benchmark.columns.all()


@router.post("/benchmarks/{name}/rescore", response=Started)
def rescore(request: HttpRequest, name: str) -> dict[str, list[Job]]:
    return _started(columns.queue_scoring(access_to(request.user, name, "member").benchmark))
