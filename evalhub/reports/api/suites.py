"""The endpoints that list, store, rank, rename and delete suites."""

from functools import partial

from django.http import HttpRequest, HttpResponseBase
from ninja import Field, Query, Router, Schema

from evalhub.benchmarks.access import access_to, signed_in
from evalhub.benchmarks.corrections.endpoints import DryRun, NameIn, PreviewOut, answer_correction
from evalhub.common.schemas import Text
from evalhub.reports.api.answers import Format, RemovalOut, report_answer
from evalhub.reports.corrections import plan_suite_deletion, plan_suite_rename
from evalhub.reports.models import Suite
from evalhub.reports.options.base import MOST_CONDITIONS
from evalhub.reports.suite_report import suite_report_for
from evalhub.reports.suites import own_suite, save_suite, visible_suites

router = Router(tags=["reports"])


class SuiteIn(Schema):
    """What a suite is made of."""

    benchmarks: list[Text] = Field(description="The names of the benchmarks that are its tracks.")


class SuiteOut(Schema):
    """A suite with its tracks."""

    name: str = Field(description="The suite's name, as its address has it.")
    benchmarks: list[str] = Field(description="The names of the benchmarks that are its tracks.")


class SuiteQuery(Schema):
    """What a suite is ranked by."""

    column: Text = Field("", description="The column to rank by. Default: the first that all tracks have.")
    where: list[Text] = Field(
        [], max_length=MOST_CONDITIONS, description="FIELD=VALUE keeps only those items, in every track."
    )


def _described(suite: Suite) -> SuiteOut:
    return SuiteOut(name=suite.name, benchmarks=[benchmark.name for benchmark in suite.benchmarks.all()])


@router.get("/suites", response=list[SuiteOut])
def list_suites(request: HttpRequest) -> list[SuiteOut]:
    """List the suites whose every track the caller may see."""
    suites = visible_suites(request.user).prefetch_related("benchmarks")
    return [_described(suite) for suite in suites]


@router.put("/suites/{suite}", response=SuiteOut)
def put_suite(request: HttpRequest, suite: str, body: SuiteIn) -> SuiteOut:
    """Make a suite, or replace the tracks of one of your own."""
    user = signed_in(request)
    benchmarks = [access_to(user, name, kind="any").benchmark for name in body.benchmarks]
    return _described(save_suite(suite, benchmarks, user))


@router.get("/suites/{suite}")
def get_suite(request: HttpRequest, suite: str, query: Query[SuiteQuery], format: Format = "json") -> HttpResponseBase:
    """Rank the systems in each track, and overall."""
    report = suite_report_for(request.user, suite, query.column, query.where)
    return report_answer(report, format, suite)


@router.patch("/suites/{suite}", response=SuiteOut | PreviewOut)
def rename_suite(request: HttpRequest, suite: str, body: NameIn, dry_run: DryRun = False) -> SuiteOut | PreviewOut:
    """Rename a suite. Its old address stops working."""
    found = own_suite(request.user, suite)
    planner = partial(plan_suite_rename, found, name=body.name)
    return answer_correction(None, planner, dry_run, lambda: _described(Suite.objects.get(pk=found.pk)))


@router.delete("/suites/{suite}", response=RemovalOut | PreviewOut)
def delete_suite(request: HttpRequest, suite: str, dry_run: DryRun = False) -> RemovalOut | PreviewOut:
    """Delete a suite, and leave its benchmarks. This takes no confirmation."""
    planner = partial(plan_suite_deletion, own_suite(request.user, suite))
    return answer_correction(None, planner, dry_run, lambda: RemovalOut(removed=True))
