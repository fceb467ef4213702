"""The jobs that score graphs and generate them."""

from functools import cached_property
from importlib.metadata import version

from django.db import transaction

from evalhub.benchmarks.models import System
from evalhub.benchmarks.storing import carry_out
from evalhub.common.arrays import pack
from evalhub.generation.models import Run, RunReport
from evalhub.jobs.attempts import Attempt, Stopped
from evalhub.jobs.control import wake_worker
from evalhub.kinds.graph.add_outputs import Submission, plan_submissions
from evalhub.kinds.graph.models import GraphOutput, GraphScores, Network, StoredGraphScore
from generators.graphs.base import GraphProblem
from generators.graphs.generators import GRAPH_GENERATORS, generate_graphs
from metrics.errors import InputError
from metrics.graph import Reference, drawing, score_graphs
from metrics.graph.links import auc_contributions
from metrics.graph.scoring import VERSION, held_out_scores
from metrics.stats.floats import or_none


class _GraphScorer:
    """What the systems of one benchmark share while they are scored."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._training = network.training()
        self._test = network.test()
        self._reference = Reference(self._training, classes=network.classes(), held_out=self._test)

    @cached_property
    def _layout(self) -> drawing.Layout:
        return drawing.Layout(self._training)

    def score(self, system: System, output: GraphOutput) -> GraphScores:
        """The row is not stored yet."""
        graphs, pair_scores = output.load(self._network.node_count)
        if pair_scores is None:
            pair_scores = held_out_scores(graphs, self._test)

        if system.is_reference:
            # The training graph predicts no links.
            names = [name for name in self._network.metrics if not name.startswith("link_")]
            scores = score_graphs([self._training], self._reference, names, pair_scores)
            contributions = None
        else:
            scores = score_graphs(graphs, self._reference, self._network.metrics, pair_scores)
            contributions = auc_contributions(*pair_scores)
        values = {
            name: StoredGraphScore(value=or_none(score.value), spread=score.spread, flags=score.flags)
            for name, score in scores.items()
        }
        return GraphScores(
            system=system,
            version=VERSION,
            values=values,
            arrays=pack(contributions=contributions),
            degrees=drawing.degree_tail(graphs[0]) if graphs else [],
            drawing=self._layout.paths(graphs[0]) if graphs else {},
        )


def score_systems(attempt: Attempt) -> None:
    """Score every system that has no scores under today's version of the metrics."""
    benchmark = attempt.job.benchmark
    systems = list(benchmark.systems.filter(withdrawn=False).exclude(graph_scores__version=VERSION))
    if not systems:
        return
    scorer = _GraphScorer(benchmark.network)
    for done, system in enumerate(systems):
        attempt.report(done / len(systems), f"Graph metrics for {system.label}")
        # A system can be deleted at any time.
        output = GraphOutput.objects.filter(system=system).first()
        if not output:
            continue
        row = scorer.score(system, output)
        with transaction.atomic():
            still_exists = benchmark.systems.filter(pk=system.pk).select_for_update(no_key=True).first()
            if still_exists:
                GraphScores.objects.bulk_create([row], ignore_conflicts=True)


def generate(attempt: Attempt) -> None:
    """Run a generator, and store its graphs and its scores of the test pairs as a system."""
    run = Run.objects.select_related("benchmark").get(job=attempt.job)
    if run.system_id:
        return
    benchmark = run.benchmark
    generator_type = GRAPH_GENERATORS[run.generator]
    if generator_type.version != run.version:
        raise InputError(f"{run.generator} has changed since this run began. Start anew.")

    attempt.report(0, "Loading the graph")
    task = GraphProblem(benchmark.network.training(), benchmark.network.validation(), run.seed, attempt.report)
    generated = generate_graphs(task, run.generator, run.settings)
    pair_scores = benchmark.network.test().scored_by(generated.scorer)
    submission = Submission(run.name, generated.graphs, pair_scores, fingerprint=repr(run.identity).encode())

    description = f"Made by the generator {run.generator}, with the seed {run.seed}."
    with transaction.atomic():
        if not attempt.update(step="Storing the graphs"):
            raise Stopped
        outcome = carry_out(
            benchmark, lambda: plan_submissions(benchmark, [submission], description=description, new_version=True)
        )
        run.system = benchmark.systems.get(name=run.name, digest=submission.digest)
        run.libraries = {name: version(name) for name in generator_type.libraries}
        run.report = RunReport(facts=task.facts, curves=task.curves)
        run.save(update_fields=["system", "libraries", "report"])
        wake_worker(outcome.jobs)
