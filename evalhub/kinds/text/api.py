"""The endpoints for a text benchmark's references and item fields."""

from functools import partial

from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, UploadedFile

from evalhub.benchmarks.access import access_to
from evalhub.benchmarks.corrections.endpoints import (
    Confirmation,
    DeletionOut,
    DryRun,
    NameIn,
    PreviewOut,
    answer_correction,
    confirm_deletion,
)
from evalhub.benchmarks.item_fields import filled_counts
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.uploads.endpoints import MappedUploadIn, UploadIn, UploadOut, answer_files, answer_upload
from evalhub.common.schemas import Text
from evalhub.kinds.text.add_fields import plan_fields
from evalhub.kinds.text.add_outputs import plan_reference_system
from evalhub.kinds.text.add_references import plan_references
from evalhub.kinds.text.field_corrections import plan_field_deletion, plan_field_rename

router = Router(tags=["benchmarks"])


class ReferencesIn(MappedUploadIn):
    """The text fields beside the files of references."""

    replace: bool = Field(False, description="Make these the only reference sets.")


class FieldsIn(MappedUploadIn):
    """The text fields beside the file of item fields."""

    columns: Text = Field("", description="For a file without a header, name its columns, as in domain,doc.")
    replace: bool = Field(False, description="Correct stored values where the file has others.")


class FieldOut(Schema):
    """A field that some of the items have, or all."""

    name: str
    items_covered: int = Field(description="This many items have a value in it.")


class ReferenceSystemIn(UploadIn):
    """The system gets the set's name."""

    set: Text = Field(description="Name one of the benchmark's reference sets.")


@router.post("/benchmarks/{name}/references", response=UploadOut)
def add_references(
    request: HttpRequest, name: str, form: Form[ReferencesIn], files: File[list[UploadedFile]]
) -> UploadOut:
    """Add or correct references, and score the systems again."""
    benchmark = access_to(request.user, name, "owner").benchmark
    return answer_files(request, benchmark, plan_references, files, form)


@router.post("/benchmarks/{name}/fields", response=UploadOut)
def add_fields(request: HttpRequest, name: str, form: Form[FieldsIn], file: File[UploadedFile]) -> UploadOut:
    """Add fields to the items, such as their domain and document, or correct them."""
    return answer_files(request, access_to(request.user, name, "owner").benchmark, plan_fields, file, form)


def _fields_of(benchmark: Benchmark) -> list[FieldOut]:
    return [FieldOut(name=field, items_covered=count) for field, count in filled_counts(benchmark).items()]


@router.get("/benchmarks/{name}/fields", response=list[FieldOut])
def list_fields(request: HttpRequest, name: str) -> list[FieldOut]:
    """The items' fields, by name."""
    return _fields_of(access_to(request.user, name, "member").benchmark)


@router.patch("/benchmarks/{name}/fields/{path:field}", response=list[FieldOut] | PreviewOut)
def rename_field(
    request: HttpRequest, name: str, field: str, body: NameIn, dry_run: DryRun = False
) -> list[FieldOut] | PreviewOut:
    """Returns all the fields as they then are."""
    access = access_to(request.user, name, "owner")
    planner = partial(plan_field_rename, access, field, name=body.name)
    return answer_correction(access.benchmark, planner, dry_run, partial(_fields_of, access.benchmark))


@router.delete("/benchmarks/{name}/fields/{path:field}", response=DeletionOut)
def delete_field(request: HttpRequest, name: str, field: str, confirmation: Confirmation = "") -> DeletionOut:
    """Remove a field from every item."""
    access = access_to(request.user, name, "owner")
    return confirm_deletion(access.benchmark, partial(plan_field_deletion, access, field), confirmation)


@router.post("/benchmarks/{name}/reference-systems", response=UploadOut)
def add_reference_system(request: HttpRequest, name: str, body: ReferenceSystemIn) -> UploadOut:
    """Let a reference set stand as a system, so that people can rate it blind."""
    benchmark = access_to(request.user, name, "owner").benchmark
    return answer_upload(request, benchmark, lambda: plan_reference_system(benchmark, body.set), body)
