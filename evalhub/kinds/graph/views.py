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
from evalhub.generation.models import Run
from evalhub.generation.runs import start_runs, waiting_jobs
from evalhub.jobs.control import wake_worker
from evalhub.kinds.graph.downloads import Part, notes_for, part_table
from evalhub.kinds.graph.forms import GraphRunForm
from evalhub.kinds.graph.plots import degree_plot, degree_plots, run_plots, visible_scores, with_degrees
from generators.graphs.generators import GRAPH_GENERATORS
from metrics.errors import InputError
from metrics.graph import drawing as drawings


@benchmark_page(kind="graph")
def graphs(request: HttpRequest, access: Access) -> HttpResponseBase:
    network = access.benchmark.network
    if (part := request.GET.get("part")) in get_args(Part):
        return download(table_bytes(part_table(network, part), "csv"), f"{access.benchmark.name}-{part}.csv")  # type: ignore[arg-type]
    if "plot" in request.GET:
        return requested_plot(request, degree_plots(access), access.benchmark.name)
    rows = with_degrees(access)
    training = rows.filter(system__is_reference=True).first()
    page = Paginator(rows.filter(system__is_reference=False), 11).get_page(request.GET.get("page"))
    cards = [(row, degree_plot(row, training)) for row in [training, *page]] if training else []
    context = {"access": access, "notes": notes_for(access), "parts": get_args(Part), "page": page, "cards": cards}
    return render(
        request, "graphs/graphs.html", context | {"most_nodes": drawings.MOST_NODES, "most_edges": drawings.MOST_EDGES}
    )


@benchmark_page(kind="graph")
def drawing(request: HttpRequest, access: Access, system: int) -> HttpResponse:
    if not (paths := get_object_or_404(visible_scores(access), system=system).drawing):
        raise Http404("This system has no graphs.")
    return render(
        request,
        "graphs/drawing.svg",
        paths | {"side": drawings.SIDE, "width": 1 if access.benchmark.network.training_count > 2000 else 3},
        content_type="image/svg+xml",
    )


def new_run(request: HttpRequest, access: Access) -> HttpResponse:
    earlier = row_named_by(request, "like", access.benchmark.runs.all())
    asked = earlier.generator if earlier else request.GET.get("generator", "")
    start = Draft(choice={"generator": asked if asked in GRAPH_GENERATORS else "flowgen"})
    if earlier:
        start.typed = GraphRunForm(None, start).differences(earlier.settings | values_of(earlier))
    try:
        form = follow_choice(request, GraphRunForm, start)
    except InputError as error:
        form = GraphRunForm(None, start)
        form.problem = str(error)
    if form.is_valid():
        with errors_on(form):
            own = {key: form.cleaned_data[key] for key in ("system", "seed", "new_version")}
            started = start_runs(access.benchmark, form.generator, form.settings(), variants=form.variants(), **own)
            wake_worker(waiting_jobs(started))
            return redirect("runs", access.benchmark.name)
    return render(request, "generation/new_run.html", {"access": access, "form": form})


def run_page(request: HttpRequest, access: Access, run: Run) -> HttpResponseBase:
    if "plot" in request.GET:
        return requested_plot(request, run_plots(run.report), run.name)
    facts = [
        (
            name.replace("_", " ").capitalize().replace("auc", "AUC"),
            f"{value:.4g}" if isinstance(value, float) else value,
        )
        for name, value in sorted(run.report.get("facts", {}).items())
    ]
    context = {"access": access, "run": run, "job": run.job, "facts": facts, "plots": run_plots(run.report)}
    return render(request, "graphs/run.html", context)
