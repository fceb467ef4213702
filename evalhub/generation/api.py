"""The endpoints that start runs, follow them, and rename and delete them."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja.pagination import paginate

from evalhub.benchmarks.access import access_to
from evalhub.benchmarks.corrections.endpoints import (
    Confirmation,
    DeletionOut,
    DryRun,
    NameIn,
    PreviewOut,
    answer_deletion,
    answer_edit,
)
from evalhub.common.plots.downloads import PlotQuery, plot_download
from evalhub.common.schemas import StrictIn, Text
from evalhub.generation.corrections import RUNS
from evalhub.generation.kinds import generating_kind
from evalhub.generation.models import Generated, Run
from evalhub.generation.runs import start_runs, swept, waiting_jobs
from evalhub.jobs.control import wake_worker
from evalhub.jobs.schemas import JobOut

router = Router(tags=["generation"])
Value = Text | bool | int | float | None


class RecipeIn(StrictIn):
    """A generator, with all that decides what it writes."""

    generator: Text = Field(description="Name one of those that /api/generators lists.")
    settings: dict[Text, Value] = Field(
        {}, description="Set the task, the preset, the constraints, and options as /api/generators has them."
    )
    seed: int = Field(0, description="The same seed gives the same outputs.")


class RunsIn(RecipeIn):
    """One run, or with a sweep several."""

    system: Text = Field("", description="The system gets this name, or by default the generator's.")
    sweep: dict[Text, list[Value]] = Field({}, description="A system is made for each combination of these values.")
    limit: int | None = Field(None, description="Write outputs for only the first so many items.")
    new_version: bool = Field(False, description="If the system's name is taken, make its next version.")


class RunOut(Schema):
    """A run, with the job that does it. Only a trial from the playground has `trial`, which is its one item."""

    id: int
    name: str
    generator: str
    settings: dict[str, Any] = Field(alias="shown_settings")
    models: dict[str, str] = Field(alias="pins", description="It has each model's name and revision, by option.")
    seed: int
    item_count: int
    trial: dict[str, Any] | None
    libraries: dict[str, str]
    report: dict[str, Any] = Field(description="It has a graph generator's facts and curves.")
    system: str | None = Field(None, alias="system.label", description="It is set once all the outputs are written.")
    job: JobOut | None
    created: datetime


class GeneratedOut(Schema):
    """One item's output, and whether it met each constraint."""

    number: int
    text: str
    seconds: float
    constraints: dict[str, Any]
    met: bool | None
    curves: dict[str, list[float | None]]

    @staticmethod
    def resolve_number(output: Generated) -> int:
        """Users count items from 1."""
        return output.position + 1


@router.post("/benchmarks/{name}/runs", response=list[RunOut])
def create_runs(request: HttpRequest, name: str, body: RunsIn) -> list[Run]:
    """Follow, cancel and resume a run through its job."""
    benchmark = access_to(request.user, name, "member", "any").benchmark
    runs = start_runs(
        benchmark,
        body.generator,
        body.settings,
        system=body.system,
        variants=swept(body.sweep),
        limit=body.limit,
        seed=body.seed,
        new_version=body.new_version,
    )
    wake_worker(waiting_jobs(runs))
    return runs


@router.get("/benchmarks/{name}/runs", response=list[RunOut])
@paginate
def list_runs(request: HttpRequest, name: str) -> QuerySet[Run]:
    """Newest first, with the playground's trials."""
    return access_to(request.user, name, "member", "any").benchmark.runs.select_related("job", "system")


def _run(request: HttpRequest, name: str, run: int) -> Run:
    return get_object_or_404(access_to(request.user, name, "member", "any").benchmark.runs, pk=run)


@router.get("/benchmarks/{name}/runs/{run}", response=RunOut)
def get_run(request: HttpRequest, name: str, run: int, query: Query[PlotQuery]) -> Run | FileResponse:
    """The curves of a trial, or of a graph generator's run, are its plots."""
    found = _run(request, name, run)
    if not query.plot:
        return found
    plots = generating_kind(found.benchmark).run_plots(found)
    return plot_download(plots, query.plot, query.format, found.name)


@router.get("/benchmarks/{name}/runs/{run}/outputs", response=list[GeneratedOut])
@paginate
def list_generated(request: HttpRequest, name: str, run: int) -> QuerySet[Generated]:
    """What the run has written so far, in the items' order."""
    return _run(request, name, run).outputs.all()


@router.patch("/benchmarks/{name}/runs/{run}", response=RunOut | PreviewOut)
def rename_run(request: HttpRequest, name: str, run: int, body: NameIn, dry_run: DryRun = False) -> Run | PreviewOut:
    """A finished run is renamed with its system, which takes an owner."""
    return answer_edit(request, name, RUNS, run, body, dry_run)


@router.delete("/benchmarks/{name}/runs/{run}", response=DeletionOut)
def delete_run(request: HttpRequest, name: str, run: int, confirmation: Confirmation = "") -> DeletionOut:
    """A finished run goes with its system, which takes an owner."""
    return answer_deletion(request, name, RUNS, run, confirmation)
