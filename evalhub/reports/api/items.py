"""The endpoints for a benchmark's items, its sources, and one item's outputs."""

from typing import Annotated, Any, Literal

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from evalhub.benchmarks.access import access_to
from evalhub.readers import MAX_ITEMS
from evalhub.reports.board import Board
from evalhub.reports.browse import ItemDocument, describe_items, find_items, outputs_for
from evalhub.reports.sources import sources_file

router = Router(tags=["reports"])
SourcesFormat = Annotated[
    Literal["jsonl", "csv", "xlsx", "txt"], Query(description="The file's format. txt has one source a line.")
]


class ItemOut(Schema):
    """One item, as far as the caller may see it."""

    number: int = Field(description="The item's place in its file, from 1.")
    id: str = Field(description="The id by which outputs and ratings name the item.")
    source: str = Field(description="The text that systems are given.")
    keywords: list[str] = Field(description="The words that an output must hold.")
    references: dict[str, str] | None = Field(description="The references by their set. Null where they are hidden.")
    fields: dict[str, Any] | None = Field(description="The item's further fields. Null where references are hidden.")


class OutputOut(Schema):
    """What one system wrote for an item."""

    system: str = Field(description="The system's name, with its version after the first.")
    samples: dict[str, str] = Field(description="The text of each sample, by the sample's name.")
    scores: dict[str, float | None] = Field(description="The output's score in each column, or null if it has none.")
    flags: dict[str, list[str]] = Field(description="The warnings that a column's metric gave for this output.")
    explanations: dict[str, str] = Field(description="What a column's judge said about this output.")


class ItemWithOutputs(ItemOut):
    """An item with what the systems wrote for it."""

    outputs: list[OutputOut] = Field(description="The outputs that the caller may see.")


class ItemQuery(Schema):
    """Which items to list."""

    q: str = Field("", description="Find the item with this id, and those whose source holds this text.")
    offset: int = Field(0, ge=0, le=MAX_ITEMS, description="How many of the items found to skip.")
    limit: int = Field(100, ge=1, le=1000, description="How many items to give at most.")


@router.get("/benchmarks/{name}/items", response=list[ItemOut])
def list_items(request: HttpRequest, name: str, query: Query[ItemQuery]) -> list[ItemDocument]:
    """List or search the items, in the order of their file."""
    access = access_to(request.user, name)
    found = find_items(access, query.q)
    return describe_items(access, list(found[query.offset : query.offset + query.limit]))


@router.get("/benchmarks/{name}/sources")
def get_sources(request: HttpRequest, name: str, format: SourcesFormat = "jsonl") -> HttpResponseBase:
    """Every item's id and source: what a submitter needs."""
    access = access_to(request.user, name, kind="any")
    if not access.benchmark.item_count:
        raise Http404(f"A {access.benchmark.kind} benchmark has no items.")
    return sources_file(access, format)


@router.get("/benchmarks/{name}/items/{number}", response=ItemWithOutputs)
def get_item(request: HttpRequest, name: str, number: int) -> ItemWithOutputs:
    """Items are numbered from 1, in the order of their file."""
    access = access_to(request.user, name)
    item = get_object_or_404(access.benchmark.items, position=number - 1)
    (described,) = describe_items(access, [item])
    outputs = [OutputOut(**output) for output in outputs_for(Board(access), item)]
    return ItemWithOutputs(**described, outputs=outputs)
