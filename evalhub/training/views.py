"""The pages that start a training, show one, and draw a trajectory."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.uploads.staging import temporary_stage
from evalhub.common.pages import download, errors_on, posted, row_named_by
from evalhub.common.plots.downloads import requested_plot
from evalhub.generation.models import Generated
from evalhub.jobs.control import wake_worker
from evalhub.training.display import shown_model, shown_trajectory
from evalhub.training.forms import TrainingForm, TrajectoryForm
from evalhub.training.kinds import DEFAULT_KIND, KINDS
from evalhub.training.kinds.documents import TimeControl
from evalhub.training.models import Trajectory
from evalhub.training.plots import loss_plots, trajectory_plots
from evalhub.training.trainings import held_out_items, start_training
from evalhub.training.trajectories import start_trajectory

_MODELS_PER_PAGE = 30


@benchmark_page("member")
def trainings(request: HttpRequest, access: Access) -> HttpResponse:
    """The form for the `kind` that the query names, beside the benchmark's models."""
    benchmark = access.benchmark
    kind = KINDS.get(request.GET.get("kind", DEFAULT_KIND))
    if not kind:
        raise Http404("There is no such kind of training.")
    form = TrainingForm(benchmark, kind, posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form), temporary_stage() as stage:
            file = stage.save(form.cleaned_data["file"])
            started = start_training(benchmark, form.cleaned_data["name"], kind.name, file, form.settings())
            assert started.job
            wake_worker([started.job])
            return redirect("training", benchmark.name, started.pk)
    page = Paginator(benchmark.trainings.all(), _MODELS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"access": access, "kinds": KINDS.values(), "form": form, "page": page}
    return render(request, "time_control/trainings.html", context)


@benchmark_page("member")
def training(request: HttpRequest, access: Access, training: int) -> HttpResponseBase:
    """Its progress, or its model. In the query, `items` asks for the held-out items of a task."""
    found = get_object_or_404(access.benchmark.trainings, pk=training)
    for task in found.training_kind.item_tasks:
        if request.GET.get("items") == task:
            return download(held_out_items(found, task), f"{found.name}-{task}.jsonl")
    plots = loss_plots(found.curves)
    if "plot" in request.GET:
        return requested_plot(request, plots, found.name)
    context = {
        "access": access,
        "training": found,
        "kind": found.training_kind,
        "model": shown_model(found) if found.report else None,
        "job": found.job,
        "plots": plots,
    }
    return render(request, "time_control/training.html", context)


@benchmark_page("member")
def trajectory(request: HttpRequest, access: Access) -> HttpResponseBase:
    """In the query, `show` names an earlier request, and `output` a generated text to start from."""
    benchmark = access.benchmark
    earlier = row_named_by(request, "show", benchmark.trajectories.all())
    if earlier and "plot" in request.GET:
        return requested_plot(request, trajectory_plots(earlier.result), "trajectory")

    encoders = benchmark.trainings.filter(kind=TimeControl.name, report__isnull=False).values_list("name", flat=True)
    form = TrajectoryForm(posted(request), encoders, _initial_documents(request, benchmark, earlier))
    if form.is_valid():
        with errors_on(form):
            started = start_trajectory(benchmark, **form.cleaned_data)
            wake_worker([started.job])
            return redirect(f"{request.path}?show={started.pk}#live")

    context: dict[str, object] = {"access": access, "form": form}
    if earlier and earlier.result:
        context["trajectory"] = shown_trajectory(earlier.result)
    elif earlier:
        context["job"] = earlier.job
    return render(request, "time_control/trajectory.html", context)


def _initial_documents(request: HttpRequest, benchmark: Benchmark, earlier: Trajectory | None) -> dict[str, str]:
    output = row_named_by(request, "output", Generated.objects.filter(run__benchmark=benchmark))
    if output:
        return {"model": output.run.shown_settings.get("model", ""), "first": output.text}
    if earlier:
        texts = dict(zip(("first", "second"), earlier.texts, strict=False))
        return {"model": earlier.model} | texts
    return {}
