from typing import Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from evalhub.accounts.access import access_to
from evalhub.benchmarks.readers import MAX_ITEMS
from evalhub.reports.browse import describe_items, find_items, outputs_for
from evalhub.reports.columns import Board
from evalhub.reports.correlation import correlations
from evalhub.reports.leaderboard import leaderboard_document

router = Router(tags=["reports"])


class Estimate(Schema):
    value: float | None
    low: float | None
    high: float | None
    n: int | None


class CellOut(Estimate):
    rank: int | None
    spread: float | None
    flags: dict[str, int]
    signature: str


class LeaderboardOut(Schema):
    systems: dict[str, dict[str, CellOut]]
    columns: dict[str, dict[str, Any]]
    item_count: int


class CorrelationOut(Estimate):
    metric: str
    criterion: str
    level: Literal["system", "pooled", "item"]
    statistic: str
    reason: str | None


class CorrelationsOut(Schema):
    correlations: list[CorrelationOut]


class ItemOut(Schema):
    number: int
    id: str
    source: str
    keywords: list[str]
    references: dict[str, str] | None = Field(description="By set. Null where they are hidden.")
    fields: dict[str, Any] | None


class OutputOut(Schema):
    system: str
    samples: dict[str, str]
    scores: dict[str, float | None]
    flags: dict[str, list[str]]
    explanations: dict[str, str]


class ItemWithOutputs(ItemOut):
    outputs: list[OutputOut]


class ItemQuery(Schema):
    q: str = Field("", description="An id, or a piece of the source.")
    offset: int = Field(0, ge=0, le=MAX_ITEMS)
    limit: int = Field(100, ge=1, le=1000)


@router.get("/benchmarks/{name}/leaderboard", response=LeaderboardOut)
def get_leaderboard(request: HttpRequest, name: str) -> dict[str, Any]:
    return leaderboard_document(Board(access_to(request.user, name)))


@router.get("/benchmarks/{name}/correlations", response=CorrelationsOut)
def get_correlations(request: HttpRequest, name: str) -> dict[str, Any]:
    board = Board(access_to(request.user, name))
    return {"correlations": correlations(board, board.human_columns)}


@router.get("/benchmarks/{name}/items", response=list[ItemOut])
def list_items(request: HttpRequest, name: str, query: Query[ItemQuery]) -> list[dict[str, Any]]:
    access = access_to(request.user, name)
    return describe_items(access, list(find_items(access, query.q)[query.offset : query.offset + query.limit]))


@router.get("/benchmarks/{name}/items/{number}", response=ItemWithOutputs)
def get_item(request: HttpRequest, name: str, number: int) -> dict[str, Any]:
    """Items are numbered from 1, in the order of their file."""
    access = access_to(request.user, name)
    item = get_object_or_404(access.benchmark.items, position=number - 1)
    return describe_items(access, [item])[0] | {"outputs": outputs_for(Board(access), item)}
