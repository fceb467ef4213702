"""The page of a benchmark's graphs, their drawings, and the pages of graph generators' runs."""

from typing import get_args

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.common.pages import download, errors_on, row_named_by
from evalhub.common.plots.downloads import requested_plot
from evalhub.common.tables import table_bytes
from evalhub.generation.choosing import Draft, follow_choice
from evalhub.generation.forms import values_of
from evalhub.generation.models import Run, RunReport
from evalhub.kinds.graph.downloads import Part, notes_for, part_table
from evalhub.kinds.graph.forms import GraphRunForm
from evalhub.kinds.graph.plots import degree_plot, degree_plots, run_plots, visible_scores, with_degrees
from generators.graphs.generators import GRAPH_GENERATORS
from metrics.errors import InputError
from metrics.graph import drawing as drawings

# With the training graph's, the cards fill whole rows.
_SYSTEMS_PER_PAGE = 11
# A graph with more training edges is drawn in thin lines.
_DENSE_EDGE_COUNT = 2000
_DEFAULT_GENERATOR = "flowgen"


@benchmark_page(kind="graph")
def graphs(request: HttpRequest, access: Access) -> HttpResponseBase:
    """Each system's drawing and degree distribution. The query can ask for a part of the graph or a plot instead."""
    benchmark = access.benchmark
    for part in get_args(Part):
        if request.GET.get("part") == part:
            table = part_table(benchmark.network, part)
            return download(table_bytes(table, "csv"), f"{benchmark.name}-{part}.csv")
    if "plot" in request.GET:
        return requested_plot(request, degree_plots(access), benchmark.name)

    rows = with_degrees(access)
    training = rows.filter(system__is_reference=True).first()
    page = Paginator(rows.filter(system__is_reference=False), _SYSTEMS_PER_PAGE).get_page(request.GET.get("page"))
    cards = [(row, degree_plot(row, training)) for row in [training, *page]] if training else []
    context = {
        "access": access,
        "notes": notes_for(access),
        "parts": get_args(Part),
        "page": page,
        "cards": cards,
        "most_nodes": drawings.MOST_NODES,
        "most_edges": drawings.MOST_EDGES,
    }
    return render(request, "graphs/graphs.html", context)


@benchmark_page(kind="graph")
def drawing(request: HttpRequest, access: Access, system: int) -> HttpResponse:
    """A system's first graph as an SVG, laid out like the training graph."""
    paths = get_object_or_404(visible_scores(access), system=system).drawing
    if not paths:
        raise Http404("This system has no graphs.")
    line_width = 1 if access.benchmark.network.training_count > _DENSE_EDGE_COUNT else 3
    context = paths | {"side": drawings.SIDE, "width": line_width}
    return render(request, "graphs/drawing.svg", context, content_type="image/svg+xml")


def new_run(request: HttpRequest, access: Access) -> HttpResponse:
    """The form that starts runs. With `like` in the query, it starts from that run's settings."""
    earlier = row_named_by(request, "like", access.benchmark.runs.all())
    asked = earlier.generator if earlier else request.GET.get("generator", "")
    start = Draft(choice={"generator": asked if asked in GRAPH_GENERATORS else _DEFAULT_GENERATOR})
    if earlier:
        start.typed = GraphRunForm(None, start).differences(earlier.settings | values_of(earlier))
    try:
        form = follow_choice(request, GraphRunForm, start)
    except InputError as error:
        form = GraphRunForm(None, start)
        form.problem = str(error)
    if form.is_valid():
        with errors_on(form):
            form.start(access.benchmark, form.generator, form.settings())
            return redirect("runs", access.benchmark.name)
    return render(request, "generation/new_run.html", {"access": access, "form": form})


def run_page(request: HttpRequest, access: Access, run: Run) -> HttpResponseBase:
    """A run's settings, what it measured, and its curves."""
    plots = run_plots(run.report)
    if "plot" in request.GET:
        return requested_plot(request, plots, run.name)
    context = {"access": access, "run": run, "job": run.job, "facts": _shown_facts(run.report), "plots": plots}
    return render(request, "graphs/run.html", context)


def _shown_facts(report: RunReport) -> list[tuple[str, object]]:
    """Each one's heading and value."""
    facts = []
    for name, value in sorted(report.get("facts", {}).items()):
        heading = name.replace("_", " ").capitalize().replace("auc", "AUC")
        shown = f"{value:.4g}" if isinstance(value, float) else value
        facts.append((heading, shown))
    return facts
