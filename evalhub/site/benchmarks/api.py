from datetime import datetime
from functools import partial
from typing import Any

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
from evalhub.benchmarks.uploads.endpoints import UploadIn, UploadOut, answer_files, answer_upload
from evalhub.benchmarks.uploads.staging import temporary_stage
from evalhub.common.console import comma_separated
from evalhub.common.schemas import StrictIn, Text
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError

router = Router(tags=["benchmarks"])


class SettingsIn(Schema):
    description: Text = ""
    language: Text = ""
    public: bool = False
    hide_references: bool = False


class BenchmarkIn(UploadIn, SettingsIn):
    name: Text
    task: Text = "general"
    test_set: Text = Field("", description="One that sacrebleu downloads, such as wmt23:en-de.")
    seed: int = Field(0, description="Of a graph's split.")
    metrics: Text = Field("", description="Comma-separated.")
    settings: list[Text] = Field([], description="Metrics' options, such as bleu.lowercase=true.")


class AllSettings(SettingsIn):
    document_field: Text = Field("", description="The item field by which items are resampled together.")
    deadline: AwareDatetime | None = Field(None, description="For submitters.")
    quota: int | None = Field(None, ge=0, le=10**6, description="Systems for each submitter.")
    private_items: Text = Field("", max_length=300, description="Such as 70% or split=test.")
    revealed: bool = Field(False, description="Whether everyone sees the scores on the private items.")


class ChangeIn(StrictIn, AllSettings):
    """What GET returned can be sent back, so it may also hold the facts that are no settings."""

    name: Text | None = Field(None, description="Cannot be changed here.")
    task: Text | None = Field(None, description="Cannot be changed.")
    item_count: int | None = Field(None, description="Cannot be changed.")
    created: datetime | None = Field(None, description="Ignored.")


class BenchmarkOut(AllSettings):
    name: str
    task: str
    item_count: int = Field(description="Of a graph benchmark, the test edges.")
    created: datetime

    @staticmethod
    def resolve_item_count(benchmark: Benchmark) -> int:
        return kind_of(benchmark).unit_count(benchmark)


class OutputsIn(UploadIn):
    system: Text = ""
    description: Text = ""
    new_version: bool = False
    partial: bool = False


class SystemIn(EditIn):
    withdrawn: bool | None = None
    name: Text | None = None
    description: Text | None = None
    only_this_version: bool = Field(False, description="Otherwise all its versions get the new name.")
    new_version: bool = Field(False, description="If another system has that name, make this its next version.")


class SystemOut(Schema):
    withdrawn: bool
    id: int
    label: str
    name: str
    version: int
    description: str
    samples: list[str]
    items_covered: int
    empty_outputs: int
    is_reference: bool


@router.get("/benchmarks", response=list[BenchmarkOut])
def list_benchmarks(request: HttpRequest) -> QuerySet[Benchmark]:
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
    owner = creator(request)
    options: dict[str, Any] = form.model_dump(exclude={"dry_run"}) | {"metrics": comma_separated(form.metrics)}
    with temporary_stage() as stage:
        options["refs"] = [stage.save(file) for file in refs or ()]
        single = {"items": items, "sources": sources, "graph": graph, "labels": labels}
        options |= {name: stage.save(file) for name, file in single.items() if file}
        return answer_upload(request, None, lambda: plan_benchmark(**options, owner=owner), form)


@router.get("/benchmarks/{name}", response=BenchmarkOut)
def get_benchmark(request: HttpRequest, name: str) -> Benchmark:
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
    access = access_to(request.user, name, "owner", "any")
    planner = partial(plan_benchmark_rename, access, name=body.name)
    return answer_correction(access.benchmark, planner, dry_run, lambda: access.benchmark)


@router.post("/benchmarks/{name}/outputs", response=UploadOut)
def add_outputs(request: HttpRequest, name: str, form: Form[OutputsIn], files: File[list[UploadedFile]]) -> UploadOut:
    access = access_to(request.user, name, "submitter", "any")
    return answer_files(request, access.benchmark, partial(plan_outputs, submitter=access.submitter), files, form)


@router.get("/benchmarks/{name}/systems", response=list[SystemOut])
def list_systems(request: HttpRequest, name: str) -> list[System]:
    access = access_to(request.user, name, kind="any")
    systems = [system for system in access.benchmark.systems.all() if access.sees_withdrawn or not system.withdrawn]
    for system in systems:
        system.description = access.description_of(system)
    return systems


@router.patch("/benchmarks/{name}/systems/{system}", response=SystemOut | PreviewOut)
def change_system(
    request: HttpRequest, name: str, system: int, body: SystemIn, dry_run: DryRun = False
) -> System | PreviewOut:
    return answer_edit(request, name, SYSTEMS, system, body, dry_run)


@router.delete("/benchmarks/{name}", response=DeletionOut)
def delete_benchmark(request: HttpRequest, name: str, confirmation: Confirmation = "") -> DeletionOut:
    access = access_to(request.user, name, "owner", "any")
    return confirm_deletion(access.benchmark, partial(plan_benchmark_deletion, access), confirmation)


@router.delete("/benchmarks/{name}/systems/{system}", response=DeletionOut)
def delete_system(request: HttpRequest, name: str, system: int, confirmation: Confirmation = "") -> DeletionOut:
    return answer_deletion(request, name, SYSTEMS, system, confirmation)
