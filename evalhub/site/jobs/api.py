"""The endpoints that follow, cancel and retry a benchmark's jobs."""

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router
from ninja.pagination import paginate

from evalhub.benchmarks.access import access_to
from evalhub.benchmarks.scoring_jobs import SCORING_JOB
from evalhub.jobs.control import cancel, retry
from evalhub.jobs.models import Job
from evalhub.jobs.schemas import JobOut

router = Router(tags=["jobs"])


@router.get("/benchmarks/{name}/jobs", response=list[JobOut])
@paginate
def list_jobs(request: HttpRequest, name: str) -> QuerySet[Job]:
    """The benchmark's jobs, the newest first."""
    return access_to(request.user, name, "member", "any").benchmark.jobs.all()


@router.get("/benchmarks/{name}/jobs/{job}", response=JobOut)
def get_job(request: HttpRequest, name: str, job: int) -> Job:
    """A submitter can follow the scoring, but gets none of its words."""
    access = access_to(request.user, name, "submitter", "any")
    if access.sees_jobs:
        return get_object_or_404(access.benchmark.jobs, pk=job)
    found = get_object_or_404(access.benchmark.jobs, pk=job, kind=SCORING_JOB)
    found.step = ""
    found.log = ""
    if found.error:
        found.error = "Some scores could not be computed. Tell the organisers."
    return found


def _members_job(request: HttpRequest, name: str, job: int) -> Job:
    return get_object_or_404(access_to(request.user, name, "member", "any").benchmark.jobs, pk=job)


@router.post("/benchmarks/{name}/jobs/{job}/cancel", response=JobOut)
def cancel_job(request: HttpRequest, name: str, job: int) -> Job:
    """Stop a queued or running job. What it has stored stays."""
    found = _members_job(request, name, job)
    cancel(found)
    return found


@router.post("/benchmarks/{name}/jobs/{job}/retry", response=JobOut)
def retry_job(request: HttpRequest, name: str, job: int) -> Job:
    """Queue a failed or cancelled job again. It does only what is missing."""
    found = _members_job(request, name, job)
    retry(found)
    return found
