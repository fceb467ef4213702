"""The kind of benchmark whose items are texts."""

from collections.abc import Collection, Sequence

from django.http import HttpRequest, HttpResponseBase

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.forms import OutputsForm
from evalhub.benchmarks.inspections import suspicions_of
from evalhub.benchmarks.kinds import BenchmarkKind, OutputsUpload
from evalhub.benchmarks.misalignment import Suspicions
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.navigation import Tab
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.scoring_jobs import SCORING_JOB
from evalhub.benchmarks.upload_forms import UploadForm
from evalhub.common.extensions import implementations
from evalhub.common.plots import Plot
from evalhub.generation.kinds import GeneratingKind
from evalhub.generation.models import Run
from evalhub.jobs.handlers import JobHandler
from evalhub.jobs.models import Job
from evalhub.jobs.pieces import SplitJobHandler
from evalhub.kinds.text.add_benchmark import plan_text_benchmark
from evalhub.kinds.text.add_outputs import plan_text_outputs
from evalhub.kinds.text.additions import TextAddition
from evalhub.kinds.text.forms import BenchmarkForm, SubmissionForm
from evalhub.kinds.text.generation import runs, views
from evalhub.kinds.text.generation.curves import plots_of
from evalhub.kinds.text.generation.report_columns import run_columns
from evalhub.kinds.text.generation.work import GenerationJob
from evalhub.kinds.text.sample_scores import metric_sample_scores
from evalhub.scoring import queueing
from evalhub.scoring.report_columns import metric_columns
from evalhub.scoring.work import ScoringJob
from evalhub.training import trainings, trajectories
from generators.recipe import Recipe, Settings
from metrics.arrays import Floats


class TextKind(BenchmarkKind, GeneratingKind):
    """Items with sources and references, for each of which a system writes an output."""

    name = "text"
    made_from = "texts"

    # Forms and planners

    benchmark_form = BenchmarkForm
    plan_benchmark = staticmethod(plan_text_benchmark)
    unused_settings = ()

    def outputs_form(self, access: Access) -> type[UploadForm]:
        return SubmissionForm if access.submitter else OutputsForm

    def plan_outputs(self, benchmark: Benchmark, upload: OutputsUpload) -> Plan:
        return plan_text_outputs(benchmark, upload)

    # Jobs

    jobs = {
        SCORING_JOB: SplitJobHandler(ScoringJob),
        "generate": SplitJobHandler(GenerationJob),
        "train": JobHandler(trainings.train),
        "trace": JobHandler(trajectories.trace),
    }

    def queue_scoring(self, benchmark: Benchmark, column_keys: Collection[int] | None = None) -> list[Job]:
        if column_keys is None:
            return queueing.queue_scoring(benchmark)
        return queueing.queue_scoring(benchmark, list(benchmark.columns.filter(pk__in=column_keys)))

    def queue_rescoring(self, benchmark: Benchmark) -> list[Job]:
        return queueing.queue_scoring(benchmark, recheck_models=True)

    def unfinished_jobs(self, benchmark: Benchmark) -> list[Job]:
        return queueing.unfinished_jobs(benchmark)

    # Columns

    def columns(self, benchmark: Benchmark, systems: list[System]) -> list[Column]:
        columns = metric_columns(benchmark, systems) + run_columns(benchmark, systems)
        for addition in implementations(TextAddition):
            columns += addition.columns(benchmark, systems)
        return columns

    def sample_scores(self, benchmark: Benchmark, column_name: str, systems: Sequence[System]) -> dict[int, Floats]:
        scores = metric_sample_scores(benchmark, column_name, systems)
        for addition in implementations(TextAddition):
            scores |= addition.sample_scores(benchmark, column_name, systems)
        return scores

    def suspicions(self, benchmark: Benchmark) -> Suspicions:
        return suspicions_of(benchmark)

    def leaderboard_notes(self, benchmark: Benchmark) -> list[str]:
        gaps = benchmark.current_references().gaps
        return [gaps] if gaps else []

    # Pages

    data_page = "items"
    settings_tabs = (Tab("Fields", "fields", "owner"),)

    def tabs(self, access: Access) -> list[Tab]:
        added = [tab for addition in implementations(TextAddition) for tab in addition.tabs()]
        return [
            Tab("Outputs" if access.sees_outputs else "Items", "items"),
            Tab("Correlation", "correlations"),
            Tab("Generate", "runs", "member"),
            *added,
            Tab("Metrics", "metrics", "member"),
        ]

    def upload_tabs(self) -> list[Tab]:
        added = [tab for addition in implementations(TextAddition) for tab in addition.upload_tabs()]
        return [
            *added,
            Tab("Scores", "add-scores", "member"),
            Tab("References", "add-references", "owner"),
            Tab("Item fields", "add-fields", "owner"),
        ]

    # Exports

    export_layouts = ("archive", "mt-metrics-eval")

    # Generation

    generation_job = "generate"
    generator_does = "writes an output for each item"
    generation_tabs = (
        Tab("Playground", "playground", "member"),
        Tab("Train", "trainings", "member"),
        Tab("Trajectory", "trajectory", "member"),
    )

    def full_settings(self, benchmark: Benchmark, generator: str, settings: Settings) -> Settings:
        return Recipe(generator, {"task": runs.usual_task(benchmark)} | settings).settings

    def make_run(
        self, benchmark: Benchmark, generator: str, settings: Settings, *, limit: int | None, by_operator: bool
    ) -> Run:
        return runs.make_run(benchmark, generator, settings, limit=limit, by_operator=by_operator)

    def run_plots(self, run: Run) -> list[Plot]:
        # Only the playground keeps curves.
        output = run.outputs.first() if run.trial else None
        return plots_of(output.curves) if output else []

    def new_run_page(self, request: HttpRequest, access: Access) -> HttpResponseBase:
        return views.new_run(request, access)

    def run_page(self, request: HttpRequest, access: Access, run: Run) -> HttpResponseBase:
        return views.run_page(request, access, run)
