"""What several of the reports' endpoints take and give."""

from typing import Annotated, Literal

from django.http import HttpResponse, HttpResponseBase
from ninja import Field, Query, Schema

from evalhub.common.pages import download
from evalhub.common.tables import json_text
from evalhub.reports.report import Report

Format = Annotated[
    Literal["json", "jsonl", "csv", "xlsx", "md", "tex", "svg", "png", "pdf"],
    Query(description="The format of the answer. All but json are downloads, and svg, png and pdf have the plot."),
]


class RemovalOut(Schema):
    """The answer to a deletion that takes no confirmation."""

    removed: bool = Field(description="Whether there was anything to delete.")


def report_answer(report: Report, format_name: str, file_stem: str) -> HttpResponseBase:
    """Its JSON, which of a paged report is one page, or else a file to download."""
    if format_name == "json":
        return HttpResponse(json_text(report.document()), content_type="application/json")
    return download(report.open(format_name), f"{file_stem}.{format_name}")
