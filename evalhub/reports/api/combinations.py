"""The endpoints that store and delete a combination of metrics."""

from functools import partial

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema
from pydantic import ConfigDict

from evalhub.benchmarks.access import access_to
from evalhub.benchmarks.corrections.endpoints import DryRun, PreviewOut, answer_correction
from evalhub.common.schemas import Text
from evalhub.reports.api.answers import RemovalOut
from evalhub.reports.board import Board
from evalhub.reports.corrections import plan_combination_deletion
from evalhub.reports.options.trust import Combination
from evalhub.reports.trust.combination import CombinationReport

router = Router(tags=["reports"])


class CombinationQuery(Schema):
    """Which of a benchmark's combinations is meant."""

    criterion: Text = Field("", description="The criterion that the combination was fitted to.")


class CombinationIn(Combination):
    """Which metrics to fit to which ratings."""

    # A mistyped key must not store the default combination.
    model_config = ConfigDict(extra="forbid")


class CombinationOut(Schema):
    """A combination that is now a column."""

    column: str = Field(description="The name of the new column.")
    description: str = Field(description="How well it predicts ratings that it has not seen.")


@router.post("/benchmarks/{name}/combinations", response=CombinationOut)
def add_combination(request: HttpRequest, name: str, body: CombinationIn) -> CombinationOut:
    """Fit a combination of metrics, and add it as a column."""
    board = Board(access_to(request.user, name, "member"))
    stored = CombinationReport(board, body).store()
    return CombinationOut(column=stored.column_name, description=stored.description)


@router.delete("/benchmarks/{name}/combinations", response=RemovalOut | PreviewOut)
def remove_combination(
    request: HttpRequest, name: str, query: Query[CombinationQuery], dry_run: DryRun = False
) -> RemovalOut | PreviewOut:
    """Delete a combination's column. This takes no confirmation."""
    access = access_to(request.user, name, "member")
    found = access.benchmark.combinations.filter(criterion=query.criterion).first()
    if not found:
        return PreviewOut(lines=[]) if dry_run else RemovalOut(removed=False)
    planner = partial(plan_combination_deletion, access, found)
    return answer_correction(access.benchmark, planner, dry_run, lambda: RemovalOut(removed=True))
