"""The endpoints that freeze a leaderboard, and read and delete the copy."""

from functools import partial
from typing import Annotated

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from evalhub.benchmarks.access import access_to
from evalhub.benchmarks.corrections.endpoints import Confirmation, DeletionOut, confirm_deletion
from evalhub.benchmarks.splits import Split
from evalhub.reports.api.answers import Format, report_answer
from evalhub.reports.board import Board
from evalhub.reports.board_report import build_report
from evalhub.reports.corrections import plan_snapshot_deletion
from evalhub.reports.snapshots import Frozen, freeze, visible_snapshots

router = Router(tags=["reports"])
FrozenSplit = Annotated[Split | None, Query(description="Which of a shared task's items the scores are on.")]


class SnapshotOut(Schema):
    """Where a frozen copy is."""

    key: str = Field(description="The key by which the other endpoints find it.")
    link: str = Field(description="The address of its page, which can be cited.")


@router.post("/benchmarks/{name}/snapshots", response=SnapshotOut)
def take_snapshot(request: HttpRequest, name: str, split: FrozenSplit = None) -> SnapshotOut:
    """Freeze the leaderboard under an address that can be cited."""
    board = Board(access_to(request.user, name, "member", "any"))
    snapshot = freeze(build_report("leaderboard", board, {"split": split}))
    return SnapshotOut(key=snapshot.key, link=request.build_absolute_uri(snapshot.get_absolute_url()))


@router.get("/benchmarks/{name}/snapshots/{key}")
def get_snapshot(request: HttpRequest, name: str, key: str, format: Format = "json") -> HttpResponseBase:
    """The leaderboard as it stood when it was frozen."""
    access = access_to(request.user, name, kind="any")
    snapshot = get_object_or_404(visible_snapshots(access), key=key)
    return report_answer(Frozen(snapshot), format, f"{name}-{key}")


@router.delete("/benchmarks/{name}/snapshots/{key}", response=DeletionOut)
def delete_snapshot(request: HttpRequest, name: str, key: str, confirmation: Confirmation = "") -> DeletionOut:
    """Delete a frozen copy, which leaves whoever cited it with a dead link."""
    access = access_to(request.user, name, "owner", "any")
    snapshot = get_object_or_404(access.benchmark.snapshots, key=key)
    return confirm_deletion(access.benchmark, partial(plan_snapshot_deletion, access, snapshot), confirmation)
