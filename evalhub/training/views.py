from typing import Any, get_args

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.uploads.staging import temporary_stage
from evalhub.common.pages import download, errors_on, posted, row_named_by
from evalhub.common.plots.downloads import requested_plot
from evalhub.generation.models import Generated
from evalhub.jobs.control import wake_worker
from evalhub.training import plots
from evalhub.training.forms import TrainingForm, TrajectoryForm
from evalhub.training.trainings import held_out_items, start_training
from evalhub.training.trajectories import start_trajectory
from generators.time_control.collection import ItemTask


@benchmark_page("member")
def trainings(request: HttpRequest, access: Access) -> HttpResponse:
    form = TrainingForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form), temporary_stage() as stage:
            name, kind, file = (form.cleaned_data[key] for key in ("name", "kind", "file"))
            started = start_training(access.benchmark, name, kind, stage.save(file), form.settings())
            wake_worker(filter(None, [started.job]))
            return redirect("training", access.benchmark.name, started.pk)
    page = Paginator(access.benchmark.trainings.all(), 30).get_page(request.GET.get("page"))
    return render(request, "time_control/trainings.html", {"access": access, "form": form, "page": page})


@benchmark_page("member")
def training(request: HttpRequest, access: Access, training: int) -> HttpResponseBase:
    found, tasks = get_object_or_404(access.benchmark.trainings, pk=training), get_args(ItemTask)
    task: Any = request.GET.get("items")
    if task in tasks:
        return download(held_out_items(found, task), f"{found.name}-{task}.jsonl")
    if "plot" in request.GET:
        return requested_plot(request, plots.loss_plots(found.curves), found.name)
    context = {"training": found, "job": found.job, "plots": plots.loss_plots(found.curves), "tasks": tasks}
    return render(request, "time_control/training.html", {"access": access, **context})


@benchmark_page("member")
def trajectory(request: HttpRequest, access: Access) -> HttpResponseBase:
    """In the query, `show` names an earlier request, and `output` a generated text to start from."""
    benchmark, context = access.benchmark, dict[str, Any]()
    earlier = row_named_by(request, "show", benchmark.trajectories.all())
    if earlier and "plot" in request.GET:
        return requested_plot(request, plots.trajectory_plots(earlier.result), "trajectory")
    initial = dict(zip(("model", "first", "second"), [earlier.model, *earlier.texts], strict=False)) if earlier else {}
    if output := row_named_by(request, "output", Generated.objects.filter(run__benchmark=benchmark)):
        initial = {"model": output.run.shown_settings.get("model", ""), "first": output.text}
    own = benchmark.trainings.filter(kind="time-control", report__isnull=False).values_list("name", flat=True)
    form = TrajectoryForm(posted(request), own, initial)
    if form.is_valid():
        with errors_on(form):
            started = start_trajectory(benchmark, form.cleaned_data["model"], form.texts())
            wake_worker([started.job])
            return redirect(f"{request.path}?show={started.pk}#live")
    if earlier:
        context = plots.shown(earlier.result) if earlier.result else {"job": earlier.job}
    return render(request, "time_control/trajectory.html", {"access": access, "form": form, **context})
