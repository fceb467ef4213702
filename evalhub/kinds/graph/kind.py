"""The kind of benchmark that is one graph."""

from django.http import HttpRequest, HttpResponseBase

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.archive_parts import Part
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.kinds import BenchmarkKind, OutputsUpload
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.navigation import Tab
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.scoring_jobs import SCORING_JOB
from evalhub.benchmarks.upload_forms import UploadForm
from evalhub.common.plots import Plot
from evalhub.common.wording import counted
from evalhub.generation.kinds import GeneratingKind
from evalhub.generation.models import Run
from evalhub.jobs.handlers import JobHandler
from evalhub.kinds.graph import plots, views, work
from evalhub.kinds.graph.add_benchmark import TRAINING_ROW, plan_graph_benchmark
from evalhub.kinds.graph.add_outputs import plan_graph_outputs
from evalhub.kinds.graph.forms import GraphBenchmarkForm, GraphOutputsForm
from evalhub.kinds.graph.models import GRAPH, GraphOutput, GraphScores, Network
from evalhub.kinds.graph.report_columns import graph_columns
from generators.graphs.generators import graph_generator
from generators.recipe import Settings
from metrics.errors import InputError


class GraphKind(BenchmarkKind, GeneratingKind):
    """Systems make graphs like the training graph, and score pairs of nodes as possible edges."""

    name = GRAPH

    # Words

    made_from = "a graph"
    hidden_part = "test edges"
    samples_noun = "graphs"
    baseline_name = TRAINING_ROW

    def describe_size(self, benchmark: Benchmark) -> str:
        return counted(benchmark.network.node_count, "node")

    def describe_data(self, benchmark: Benchmark) -> str:
        return "The graph with its test edges"

    def describe_outputs(self, system: System) -> str:
        return "Its graphs"

    # Forms and planners

    benchmark_form = GraphBenchmarkForm
    plan_benchmark = staticmethod(plan_graph_benchmark)

    def outputs_form(self, access: Access) -> type[UploadForm]:
        return GraphOutputsForm

    def plan_outputs(self, benchmark: Benchmark, upload: OutputsUpload) -> Plan:
        return plan_graph_outputs(benchmark, upload)

    # Jobs

    jobs = {SCORING_JOB: JobHandler(work.score_systems), "generate-graphs": JobHandler(work.generate)}

    # Columns

    def columns(self, benchmark: Benchmark, systems: list[System]) -> list[Column]:
        return graph_columns(benchmark, systems)

    def unit_count(self, benchmark: Benchmark) -> int:
        return benchmark.network.test_count

    # Pages

    data_page = "graphs"

    def tabs(self, access: Access) -> list[Tab]:
        return [Tab("Graphs", "graphs"), Tab("Generate", "runs", "member")]

    # Exports

    archive_parts = (
        Part("graph", Network, "benchmark", newer_fields={"test_count": 0}),
        Part("graph_outputs", GraphOutput, "system__benchmark", rows_at_once=1),
        Part("graph_scores", GraphScores, "system__benchmark", rows_at_once=20),
    )
    export_need = "owner"

    def upgrade_restored(self, benchmark: Benchmark) -> None:
        """An archive of version 1 counts the test edges as items, and has an empty version of references."""
        if benchmark.item_count:
            Network.objects.filter(benchmark=benchmark).update(test_count=benchmark.item_count)
            benchmark.reference_versions.all().delete()
            benchmark.item_count = 0
            benchmark.save(update_fields=["item_count"])

    # Generation

    generation_job = "generate-graphs"
    generator_does = "makes graphs from the training edges"

    def full_settings(self, benchmark: Benchmark, generator: str, settings: Settings) -> Settings:
        chosen = graph_generator(generator, settings, benchmark.network.node_count)
        return dict(chosen.options.model_dump())

    def make_run(
        self, benchmark: Benchmark, generator: str, settings: Settings, *, limit: int | None, by_operator: bool
    ) -> Run:
        if limit is not None:
            raise InputError("A graph has no items to limit.")
        chosen = graph_generator(generator, settings, benchmark.network.node_count)
        return Run(
            benchmark=benchmark,
            generator=generator,
            version=chosen.version,
            settings=chosen.options.model_dump(),
            pins={},
            item_count=self.unit_count(benchmark),
        )

    def run_plots(self, run: Run) -> list[Plot]:
        return plots.run_plots(run.report)

    def new_run_page(self, request: HttpRequest, access: Access) -> HttpResponseBase:
        return views.new_run(request, access)

    def run_page(self, request: HttpRequest, access: Access, run: Run) -> HttpResponseBase:
        return views.run_page(request, access, run)
