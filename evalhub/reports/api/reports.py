"""The endpoint that each report gets from its entry."""

from django.http import HttpRequest, HttpResponseBase
from ninja import Query, Router

from evalhub.benchmarks.access import access_to
from evalhub.reports.api.answers import Format, report_answer
from evalhub.reports.board import Board
from evalhub.reports.board_report import build_report
from evalhub.reports.options import REPORTS
from evalhub.reports.options.base import Entry, Options

router = Router(tags=["reports"])


def _add_endpoint(report_name: str, entry: Entry) -> None:
    def get(request: HttpRequest, name: str, query: Options, format: Format = "json") -> HttpResponseBase:
        board = Board(access_to(request.user, name, kind=entry.kind))
        report = build_report(report_name, board, query.model_dump(exclude_unset=True))
        return report_answer(report, format, f"{name}-{report_name}")

    # Ninja takes the parameters from the annotations, and the operation's id from the function's name.
    get.__annotations__["query"] = Query[entry.options]  # type: ignore[name-defined,misc]
    get.__name__ = f"get_{report_name.replace('-', '_')}"
    register = router.get(f"/benchmarks/{{name}}/{report_name}", summary=entry.title, description=entry.summary)
    register(get)


for _name, _entry in REPORTS.items():
    _add_endpoint(_name, _entry)
