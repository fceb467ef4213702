"""The pages that add columns, import and correct scores, and score again."""

from functools import partial

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.corrections.pages import edit_page
from evalhub.benchmarks.own_models import own_models
from evalhub.benchmarks.uploads.pages import upload_page
from evalhub.common.pages import errors_on, posted
from evalhub.jobs.control import wake_worker
from evalhub.scoring import columns
from evalhub.scoring.add_scores import plan_scores
from evalhub.scoring.catalogue import describe_metrics
from evalhub.scoring.corrections import plan_score_correction
from evalhub.scoring.forms import ColumnForm, ScoreForm, ScoresForm
from evalhub.scoring.queueing import queue_scoring
from metrics.errors import InputError
from metrics.registry import metric_class, metric_names


@benchmark_page("member")
def add_scores(request: HttpRequest, access: Access) -> HttpResponse:
    """The upload page for scores that were computed elsewhere."""
    return upload_page(request, access, ScoresForm, partial(plan_scores, access.benchmark))


@benchmark_page("member")
def metrics(request: HttpRequest, access: Access) -> HttpResponse:
    """The benchmark's columns, and the metrics that could be added."""
    facts = access.benchmark.facts()
    catalogue = {}
    for name, metric in describe_metrics().items():
        # A metric with this option can compare outputs with something else than references.
        has_other_targets = "against" in metric["options"]["properties"]
        catalogue[name] = {**metric, "applicable": has_other_targets or facts.provides(metric["needs"])}
    return render(request, "scoring/metrics.html", {"access": access, "catalogue": catalogue})


@benchmark_page("member")
def add_column(request: HttpRequest, access: Access, metric: str) -> HttpResponse:
    """The form of one metric's options."""
    if metric not in metric_names():
        raise Http404("There is no such metric.")
    try:
        form = ColumnForm(metric_class(metric).options_type, posted(request), own_models(access.benchmark))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("metrics", access.benchmark.name)
    # A trained model's page links here with the options that use it.
    form.initial = request.GET.dict()
    if form.is_valid():
        with errors_on(form):
            jobs = columns.add_column(access.benchmark, metric, form.options(), form.cleaned_data["column_name"])
            wake_worker(jobs)
            return redirect(access.benchmark)
    return render(
        request, "scoring/add_column.html", {"access": access, "form": form, "metric": describe_metrics()[metric]}
    )


@benchmark_page("member")
def correct_score(request: HttpRequest, access: Access, column: int) -> HttpResponse:
    """A form for one imported score, and then a preview."""
    found = get_object_or_404(access.benchmark.columns, pk=column)
    form = ScoreForm(access.benchmark, posted(request))
    planner = partial(plan_score_correction, access, found)
    return edit_page(request, access, form, planner, f"Correct a score of {found}", access.benchmark.get_absolute_url)


@require_POST
@benchmark_page("member")
def rescore(request: HttpRequest, access: Access) -> HttpResponse:
    """The button that computes the missing and outdated scores."""
    wake_worker(queue_scoring(access.benchmark, recheck_models=True))
    return redirect(access.benchmark)
