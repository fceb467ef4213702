"""The endpoints that create, change and delete benchmarks, and upload and change their systems."""

from datetime import datetime
from functools import partial

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, UploadedFile
from pydantic import AwareDatetime

from evalhub.benchmarks.access import access_to, creator, visible_benchmarks
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import plan_settings
from evalhub.benchmarks.corrections.endpoints import (
    Confirmation,
    DeletionOut,
    DryRun,
    EditIn,
    NameIn,
    PreviewOut,
    answer_correction,
    answer_deletion,
    answer_edit,
    confirm_deletion,
)
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.system_corrections import SYSTEMS, plan_benchmark_deletion, plan_benchmark_rename
from evalhub.benchmarks.uploads.endpoints import MappedUploadIn, UploadOut, answer_files, answer_upload
from evalhub.benchmarks.uploads.staging import temporary_stage
from evalhub.common.console import comma_separated
from evalhub.common.schemas import StrictIn, Text
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError

router = Router(tags=["benchmarks"])


class SettingsIn(Schema):
    """The settings that a benchmark can be created with."""

    description: Text = Field("", description="It is shown under the benchmark's name.")
    language: Text = Field("", description="Give the outputs' language, such as de. It chooses the tokenizer.")
    public: bool = Field(False, description="Anyone who can reach this server may read it.")
    hide_references: bool = Field(False, description="Only members see the references, and what gives them away.")


class BenchmarkIn(MappedUploadIn, SettingsIn):
    """The text fields beside the files."""

    name: Text = Field(description="Use letters, digits, dots, dashes and underscores.")
    task: Text = Field("general", description="The task chooses the default metrics.")
    test_set: Text = Field("", description="Use a test set that sacrebleu downloads, such as wmt23:en-de.")
    seed: int = Field(0, description="The seed decides which of a graph's edges are held out.")
    metrics: Text = Field("", description="Use these metrics, comma-separated, in place of the task's.")
    settings: list[Text] = Field([], description="Set metrics' options, as in bleu.lowercase=true.")


class AllSettings(SettingsIn):
    """With those that can be set only once the benchmark has its items."""

    document_field: Text = Field("", description="Items with the same value in this field are resampled together.")
    deadline: AwareDatetime | None = Field(None, description="Submitters can upload until then.")
    quota: int | None = Field(None, ge=0, le=10**6, description="Each submitter may upload so many systems.")
    private_items: Text = Field("", max_length=300, description="Give a share or a value, as in 70% or split=test.")
    revealed: bool = Field(False, description="Everyone sees the scores on the private items, and submissions close.")


class ChangeIn(StrictIn, AllSettings):
    """What GET returned can be sent back, so it may also hold the facts that are no settings."""

    name: Text | None = Field(None, description="It cannot be changed here.")
    task: Text | None = Field(None, description="It cannot be changed.")
    item_count: int | None = Field(None, description="It cannot be changed.")
    created: datetime | None = Field(None, description="It is ignored.")


class BenchmarkOut(AllSettings):
    """A benchmark's settings, and the facts that do not change."""

    name: str
    task: str
    item_count: int = Field(description="For a graph benchmark, it counts the test edges.")
    created: datetime

    @staticmethod
    def resolve_item_count(benchmark: Benchmark) -> int:
        return kind_of(benchmark).unit_count(benchmark)


class OutputsIn(MappedUploadIn):
    """The text fields beside the files."""

    system: Text = Field("", description="The system gets this name, in place of its file's.")
    description: Text = Field("", description="Describe the system in a sentence or two.")
    new_version: bool = Field(False, description="If a name is taken by other outputs, store its next version.")
    partial: bool = Field(False, description="Allow a system to leave out some ids.")


class SystemIn(EditIn):
    """Fields that are left out keep their values."""

    withdrawn: bool | None = Field(None, description="A withdrawn system is kept, but left out of the reports.")
    name: Text | None = Field(None, description="The system gets this name.")
    description: Text | None = Field(None, description="The system gets this description.")
    only_this_version: bool = Field(False, description="Rename only this version, and not all of them.")
    new_version: bool = Field(False, description="If another system has that name, make this its next version.")


class SystemOut(Schema):
    """One version of a system. Reports name it by its `label`."""

    withdrawn: bool
    id: int
    label: str
    name: str
    version: int
    description: str
    samples: list[str]
    items_covered: int
    empty_outputs: int
    undecoded: str = Field(description="What the uploaded texts had that was never decoded, such as subword marks.")
    text_choice: str = Field(description="What was done about that: `clean` or `keep`. Empty if there was nothing.")
    is_reference: bool


@router.get("/benchmarks", response=list[BenchmarkOut])
def list_benchmarks(request: HttpRequest) -> QuerySet[Benchmark]:
    """The public ones, and those that you have joined."""
    return visible_benchmarks(request.user)


@router.post("/benchmarks", response=UploadOut)
def create_benchmark(
    request: HttpRequest,
    form: Form[BenchmarkIn],
    items: File[UploadedFile | None] = None,
    refs: File[list[UploadedFile] | None] = None,
    sources: File[UploadedFile | None] = None,
    graph: File[UploadedFile | None] = None,
    labels: File[UploadedFile | None] = None,
) -> UploadOut:
    """From a table of `items`, from `refs` and `sources`, from a named test set, or from a `graph`."""
    owner = creator(request)
    options = form.planner_options()
    options["metrics"] = comma_separated(form.metrics)
    with temporary_stage() as stage:
        options["refs"] = [stage.save(file) for file in refs or ()]
        single = {"items": items, "sources": sources, "graph": graph, "labels": labels}
        options |= {name: stage.save(file) for name, file in single.items() if file}
        return answer_upload(request, None, lambda: plan_benchmark(**options, owner=owner), form)


@router.get("/benchmarks/{name}", response=BenchmarkOut)
def get_benchmark(request: HttpRequest, name: str) -> Benchmark:
    """Its settings and size."""
    return access_to(request.user, name, kind="any").benchmark


@router.patch("/benchmarks/{name}", response=BenchmarkOut | PreviewOut)
def change_benchmark(
    request: HttpRequest, name: str, body: ChangeIn, dry_run: DryRun = False
) -> Benchmark | PreviewOut:
    """Fields that are left out keep their values."""
    benchmark = access_to(request.user, name, "owner", "any").benchmark
    facts = {"name": benchmark.name, "task": benchmark.task, "item_count": kind_of(benchmark).unit_count(benchmark)}
    for fact, value in facts.items():
        if getattr(body, fact) not in (None, value):
            raise InputError(f"{fact!r} is not a setting. Of such facts only the name can change, by PUT on /name.")
    settings = body.model_dump(include=set(AllSettings.model_fields), exclude_unset=True)
    return answer_correction(benchmark, partial(plan_settings, benchmark, **settings), dry_run, lambda: benchmark)


@router.put("/benchmarks/{name}/name", response=BenchmarkOut | PreviewOut)
def rename_benchmark(request: HttpRequest, name: str, body: NameIn, dry_run: DryRun = False) -> Benchmark | PreviewOut:
    """Its pages and endpoints move, and their old addresses stop working."""
    access = access_to(request.user, name, "owner", "any")
    planner = partial(plan_benchmark_rename, access, name=body.name)
    return answer_correction(access.benchmark, planner, dry_run, lambda: access.benchmark)


@router.post("/benchmarks/{name}/outputs", response=UploadOut)
def add_outputs(request: HttpRequest, name: str, form: Form[OutputsIn], files: File[list[UploadedFile]]) -> UploadOut:
    """Store systems' outputs, and score them. Each file is one system, unless it has a system column."""
    access = access_to(request.user, name, "submitter", "any")
    return answer_files(request, access.benchmark, partial(plan_outputs, submitter=access.submitter), files, form)


@router.get("/benchmarks/{name}/systems", response=list[SystemOut])
def list_systems(request: HttpRequest, name: str) -> list[System]:
    """Only members get the withdrawn ones."""
    access = access_to(request.user, name, kind="any")
    systems = [system for system in access.benchmark.systems.all() if access.sees_withdrawn or not system.withdrawn]
    for system in systems:
        system.description = access.description_of(system)
    return systems


@router.patch("/benchmarks/{name}/systems/{system}", response=SystemOut | PreviewOut)
def change_system(
    request: HttpRequest, name: str, system: int, body: SystemIn, dry_run: DryRun = False
) -> System | PreviewOut:
    """Rename, describe, withdraw or restore a system."""
    return answer_edit(request, name, SYSTEMS, system, body, dry_run)


@router.delete("/benchmarks/{name}", response=DeletionOut)
def delete_benchmark(request: HttpRequest, name: str, confirmation: Confirmation = "") -> DeletionOut:
    """The first call says all that would go. A second, with that call's confirmation, deletes it."""
    access = access_to(request.user, name, "owner", "any")
    return confirm_deletion(access.benchmark, partial(plan_benchmark_deletion, access), confirmation)


@router.delete("/benchmarks/{name}/systems/{system}", response=DeletionOut)
def delete_system(request: HttpRequest, name: str, system: int, confirmation: Confirmation = "") -> DeletionOut:
    """The first call says all that would go. A second, with that call's confirmation, deletes it."""
    return answer_deletion(request, name, SYSTEMS, system, confirmation)
