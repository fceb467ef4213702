"""The pages that start runs of text generators and show them, and the playground."""

from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Avg, Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.own_models import own_models
from evalhub.common.pages import errors_on, row_named_by
from evalhub.common.plots.downloads import requested_plot
from evalhub.generation.choosing import Draft, follow_choice
from evalhub.generation.forms import values_of
from evalhub.generation.models import Run
from evalhub.generation.runs import waiting_jobs
from evalhub.jobs.control import wake_worker
from evalhub.kinds.text.generation.curves import plots_of
from evalhub.kinds.text.generation.forms import RecipeForm, RunForm, TrialForm
from evalhub.kinds.text.generation.runs import first_item, start_trial, usual_task
from generators.recipe import Settings, default_settings
from metrics.errors import InputError

FormT = TypeVar("FormT", bound=RecipeForm)

_OUTPUTS_PER_PAGE = 25


def _recipe_form(request: HttpRequest, access: Access, form_type: type[FormT], earlier: Run | None) -> FormT:
    """It starts from the earlier run's settings, or else from what the query chooses."""
    benchmark = access.benchmark
    latest = benchmark.runs.first()
    task = latest.settings["task"] if latest else usual_task(benchmark)
    usual = {"generator": "greedy", "task": task, "preset": "fast", "constraints": ""}
    build = partial(form_type, models=list(own_models(benchmark)), example=first_item(benchmark))
    try:
        if earlier:
            choice = _choice_of(earlier)
            options = _changed_options(earlier)
            # A command may have used a model that is not offered here. To show the default would hide the change.
            used = [name for key, name in options.items() if key in earlier.pins]
            build = partial(build, models=[*own_models(benchmark), *used])
            values = options | values_of(earlier)
        else:
            choice = {key: request.GET.get(key) or value for key, value in usual.items()}
            # A trained model's page links here with the options that use it.
            values = request.GET.dict()
        typed = build(None, Draft(choice=choice)).differences(values)
        return follow_choice(request, build, Draft(choice=choice, typed=typed))
    except InputError as error:
        form = build(None, Draft(choice=usual))
        form.problem = str(error)
        return form


def _choice_of(run: Run) -> dict[str, str]:
    choice = {"generator": run.generator, "task": run.settings["task"], "preset": run.settings["preset"]}
    # Left empty, they follow the next choice of task or generator.
    if run.settings["constraints"] == default_settings(run.generator, choice)["constraints"]:
        return choice | {"constraints": ""}
    return choice | {"constraints": run.settings["constraints"] or "none"}


def _changed_options(run: Run) -> Settings:
    defaults = default_settings(run.generator, run.settings)
    return {key: value for key, value in run.shown_settings.items() if run.settings[key] != defaults.get(key)}


@benchmark_page("member")
def playground(request: HttpRequest, access: Access) -> HttpResponseBase:
    """Try a generator on one item. With `like` in the query, it shows that trial and starts from its settings."""
    earlier = row_named_by(request, "like", access.benchmark.runs.all())
    form = _recipe_form(request, access, TrialForm, earlier)
    if form.is_valid():
        with errors_on(form):
            run = start_trial(access.benchmark, form.generator, form.settings(), form.item(), form.cleaned_data["seed"])
            wake_worker(waiting_jobs([run]))
            return redirect(f"{request.path}?{urlencode({'like': run.pk})}#live")
    context: dict[str, Any] = {"access": access, "form": form}
    if earlier and earlier.trial:
        output = earlier.outputs.first()
        plots = plots_of(output.curves) if output else []
        if "plot" in request.GET:
            return requested_plot(request, plots, "playground")
        context |= {"job": earlier.job, "output": output, "plots": plots}
    return render(request, "text/playground.html", context)


def new_run(request: HttpRequest, access: Access) -> HttpResponse:
    """The form that starts runs. With `like` in the query, it starts from that run's settings."""
    earlier = row_named_by(request, "like", access.benchmark.runs.all())
    form = _recipe_form(request, access, RunForm, earlier)
    if form.is_valid():
        with errors_on(form):
            form.start(access.benchmark, form.generator, form.settings())
            return redirect("runs", access.benchmark.name)
    return render(request, "generation/new_run.html", {"access": access, "form": form})


def run_page(request: HttpRequest, access: Access, run: Run) -> HttpResponse:
    """A run's settings, and its outputs so far."""
    totals = run.outputs.aggregate(seconds=Avg("seconds"), judged=Count("met"), all_met=Count("pk", filter=Q(met=True)))
    page = Paginator(run.outputs.all(), _OUTPUTS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"access": access, "run": run, "job": run.job, "page": page, "totals": totals}
    return render(request, "text/run.html", context)
