from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Avg, Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from evalhub.accounts.access import Access, benchmark_page
from evalhub.generation.curves import plots_of
from evalhub.generation.forms import ChoiceForm, RecipeForm, RunForm, TrialForm
from evalhub.generation.models import Run
from evalhub.generation.runs import items_of, start_runs, start_trial, usual_task, waiting_jobs
from evalhub.graphs import views as graph_views
from evalhub.jobs.control import wake_worker
from evalhub.pages import errors_on, posted, row_named_by
from evalhub.scoring.own_models import own_models
from generators.recipe import CHOICES, default_settings
from generators.tasks import Item, Problem
from metrics.errors import InputError


@benchmark_page("member", "any")
def runs(request: HttpRequest, access: Access) -> HttpResponse:
    found = access.benchmark.runs.filter(trial__isnull=True).select_related("job", "system")
    page = Paginator(found, 30).get_page(request.GET.get("page"))
    return render(request, "generation/runs.html", {"access": access, "page": page, "live": waiting_jobs(list(page))})


def _recipe_forms(request: HttpRequest, access: Access, kind: type[RecipeForm]) -> dict[str, Any]:
    """`like` in the query names a run whose settings are the starting point."""
    earlier = row_named_by(request, "like", access.benchmark.runs.all())
    latest = access.benchmark.runs.first()
    asked = {"generator": "greedy", "task": latest.settings["task"] if latest else usual_task(access.benchmark)}
    asked |= {"preset": "fast", **request.GET.dict()}
    if earlier:
        asked |= {"generator": earlier.generator} | {key: earlier.settings[key] or "none" for key in CHOICES}
    chosen = {key: asked[key] for key in CHOICES if asked.get(key)}
    try:
        initial = earlier.shown_settings if earlier else {"model": asked.get("model", "")}
        form = kind(posted(request), asked["generator"], chosen, initial, list(own_models(access.benchmark)))
        # Left empty, they follow the next choice of task or generator.
        if form.defaults == default_settings(form.generator, {key: asked[key] for key in ("task", "preset")}):
            asked["constraints"] = ""
    except InputError as error:
        messages.error(request, str(error))
        return {"access": access, "choice": ChoiceForm(initial=asked)}
    return {
        "access": access,
        "choice": ChoiceForm(initial=asked),
        "form": form,
        "earlier": earlier,
    }


@benchmark_page("member", "any")
def new_run(request: HttpRequest, access: Access) -> HttpResponse:
    if access.benchmark.is_graph:
        return graph_views.new_run(request, access)
    context = _recipe_forms(request, access, RunForm)
    if (form := context.get("form")) and form.is_valid():
        with errors_on(form):
            own = {key: form.cleaned_data[key] for key in ("system", "limit", "seed", "new_version")}
            started = start_runs(access.benchmark, form.generator, form.settings(), variants=form.variants(), **own)
            wake_worker(waiting_jobs(started))
            return redirect("runs", access.benchmark.name)
    return render(request, "generation/new_run.html", context)


@benchmark_page("member")
def playground(request: HttpRequest, access: Access) -> HttpResponse:
    context = _recipe_forms(request, access, TrialForm)
    earlier: Run | None = context.get("earlier")
    if form := context.get("form"):
        example = Problem()
        with suppress(InputError):
            example = form.task.pose(
                Item(**earlier.trial) if earlier and earlier.trial else next(items_of(access.benchmark, 1))[1]
            )
        form.ask_for_input(example)
        form.initial["seed"] = earlier.seed if earlier else 0
    if form and form.is_valid():
        with errors_on(form):
            run = start_trial(access.benchmark, form.generator, form.settings(), form.item(), form.cleaned_data["seed"])
            wake_worker(waiting_jobs([run]))
            return redirect(f"{request.path}?{urlencode({'like': run.pk})}#live")
    if earlier and earlier.trial:
        output = earlier.outputs.first()
        context |= {"job": earlier.job, "output": output, "plots": plots_of(output.curves) if output else []}
    return render(request, "generation/playground.html", context)


@benchmark_page("member", "any")
def run(request: HttpRequest, access: Access, run: int) -> HttpResponse:
    found = get_object_or_404(access.benchmark.runs, pk=run, trial__isnull=True)
    if access.benchmark.is_graph:
        return graph_views.run_page(request, access, found)
    totals = found.outputs.aggregate(
        seconds=Avg("seconds"), judged=Count("met"), all_met=Count("pk", filter=Q(met=True))
    )
    page = Paginator(found.outputs.all(), 25).get_page(request.GET.get("page"))
    context = {"access": access, "run": found, "job": found.job, "page": page, "totals": totals}
    return render(request, "generation/run.html", context)
