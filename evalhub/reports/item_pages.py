from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.common.figures import shown
from evalhub.reports.board import Board
from evalhub.reports.browse import describe_items, find_items, outputs_for, sources_file


@benchmark_page()
def items(request: HttpRequest, access: Access) -> HttpResponseBase:
    if format_name := request.GET.get("format"):
        return sources_file(access, format_name)
    query = request.GET.get("q", "").strip()
    page = Paginator(find_items(access, query), 25).get_page(request.GET.get("page"))
    context = {"access": access, "query": query, "page": page, "items": describe_items(access, list(page))}
    return render(request, "reports/items.html", context)


@benchmark_page()
def item(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    found, board = get_object_or_404(access.benchmark.items, position=number - 1), Board(access)
    columns = {column.name: column for column in board.columns}
    outputs = outputs_for(board, found)
    for output in outputs:
        output["scores"] = [
            (columns[name], shown(value, columns[name].decimals), output["flags"].get(name, ()))
            for name, value in output["scores"].items()
        ]
        output["explanations"] = [(columns[name], text) for name, text in output["explanations"].items()]
        output["samples"] = list(output["samples"].items())
    (described,) = describe_items(access, [found])
    # As lists, because a template's `.items` would find a user's key of that name first.
    context = {key: list((described[key] or {}).items()) for key in ("references", "fields")}
    return render(request, "reports/item.html", {"access": access, "item": described, "outputs": outputs, **context})
