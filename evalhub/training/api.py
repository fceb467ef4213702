"""The endpoints for trainings and trajectories."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, UploadedFile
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
from evalhub.benchmarks.uploads.endpoints import refuse_unknown_fields
from evalhub.benchmarks.uploads.staging import temporary_stage
from evalhub.common.console import assignments
from evalhub.common.pages import download
from evalhub.common.plots.downloads import PlotQuery, plot_download
from evalhub.common.schemas import StrictIn, Text
from evalhub.jobs.control import wake_worker
from evalhub.jobs.schemas import JobOut
from evalhub.readers import MAX_TEXT_CHARACTERS
from evalhub.training.corrections import MODELS
from evalhub.training.kinds import DEFAULT_KIND, KINDS
from evalhub.training.models import Training, Trajectory
from evalhub.training.plots import loss_plots, trajectory_plots
from evalhub.training.trainings import held_out_items, start_training
from evalhub.training.trajectories import start_trajectory
from generators.time_control.collection import ItemTask

router = Router(tags=["training"])
_NO_NUL = r"^[^\x00]*$"


class TrainingIn(Schema):
    """What goes with the file of examples."""

    model: Text = Field(description="The new model's name.")
    kind: Text = Field(DEFAULT_KIND, description=f"The kind of training is one of {', '.join(KINDS)}.")
    set: list[Text] = Field(
        [], description="An option, such as epochs=2. Repeat the field for more. `/api/generators` lists each kind's."
    )


class TrainingOut(Schema):
    """A training, and once it has a report, its model."""

    id: int
    name: str
    kind: str
    settings: dict[str, Any]
    curves: dict[str, list[list[float]]] = Field(description="By stage and part, each point's step and loss.")
    report: dict[str, Any] | None = Field(description="Set once the model can be used, under its name.")
    job: JobOut | None
    created: datetime

    @staticmethod
    def resolve_settings(training: Training) -> dict[str, Any]:
        """With no paths of the server."""
        return training.shown_settings


class TrajectoryIn(StrictIn):
    """One document to draw, or two to align."""

    model: Text = Field(description="The name of a Time Control model.")
    first: str = Field(pattern=_NO_NUL, max_length=MAX_TEXT_CHARACTERS, description="The document, in plain text.")
    second: str = Field(
        "", pattern=_NO_NUL, max_length=MAX_TEXT_CHARACTERS, description="Another document, to align the first with."
    )


class TrajectoryOut(Schema):
    """It has no result until its job is done."""

    id: int
    result: dict[str, Any] | None
    job: JobOut


@router.post("/benchmarks/{name}/trainings", response=TrainingOut)
def create_training(request: HttpRequest, name: str, file: File[UploadedFile], form: Form[TrainingIn]) -> Training:
    """Train a model on a file of examples. Follow, cancel and retry it through its job."""
    benchmark = access_to(request.user, name, "member").benchmark
    refuse_unknown_fields(request, form)
    with temporary_stage() as stage:
        training = start_training(benchmark, form.model, form.kind, stage.save(file), assignments(form.set))
    assert training.job
    wake_worker([training.job])
    return training


@router.get("/benchmarks/{name}/trainings", response=list[TrainingOut])
@paginate
def list_trainings(request: HttpRequest, name: str) -> QuerySet[Training]:
    """The latest come first."""
    return access_to(request.user, name, "member").benchmark.trainings.all()


def _training(request: HttpRequest, name: str, training: int) -> Training:
    return get_object_or_404(access_to(request.user, name, "member").benchmark.trainings, pk=training)


@router.get("/benchmarks/{name}/trainings/{training}", response=TrainingOut)
def get_training(request: HttpRequest, name: str, training: int, query: Query[PlotQuery]) -> Training | FileResponse:
    """A training on documents has the plots `encoder` and `decoder`."""
    found = _training(request, name, training)
    if query.plot:
        return plot_download(loss_plots(found.curves), query.plot, query.format, found.name)
    return found


@router.patch("/benchmarks/{name}/trainings/{training}", response=TrainingOut | PreviewOut)
def rename_training(
    request: HttpRequest, name: str, training: int, body: NameIn, dry_run: DryRun = False
) -> Training | PreviewOut:
    """The columns and runs that use the model follow its name."""
    return answer_edit(request, name, MODELS, training, body, dry_run)


@router.delete("/benchmarks/{name}/trainings/{training}", response=DeletionOut)
def delete_training(request: HttpRequest, name: str, training: int, confirmation: Confirmation = "") -> DeletionOut:
    """Without a confirmation, it only says what would go."""
    return answer_deletion(request, name, MODELS, training, confirmation)


@router.get("/benchmarks/{name}/trainings/{training}/items")
def get_held_out(request: HttpRequest, name: str, training: int, task: ItemTask = "document") -> FileResponse:
    """The held-out documents, as the items of a benchmark."""
    return download(held_out_items(_training(request, name, training), task), f"{task}.jsonl")


@router.post("/benchmarks/{name}/trajectories", response=TrajectoryOut)
def create_trajectory(request: HttpRequest, name: str, body: TrajectoryIn) -> Trajectory:
    """Encode the documents, as a job."""
    benchmark = access_to(request.user, name, "member").benchmark
    trajectory = start_trajectory(benchmark, body.model, body.first, body.second)
    wake_worker([trajectory.job])
    return trajectory


@router.get("/benchmarks/{name}/trajectories/{trajectory}", response=TrajectoryOut)
def get_trajectory(
    request: HttpRequest, name: str, trajectory: int, query: Query[PlotQuery]
) -> Trajectory | FileResponse:
    """Its plots are `progress` and `detour`; with two documents also `second-progress` and so on, and `alignment`."""
    found = get_object_or_404(access_to(request.user, name, "member").benchmark.trajectories, pk=trajectory)
    if query.plot:
        return plot_download(trajectory_plots(found.result), query.plot, query.format, "trajectory")
    return found
