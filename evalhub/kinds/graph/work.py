"""The jobs that score graphs and generate them."""

from functools import cache
from importlib.metadata import version

from django.db import transaction

from evalhub.benchmarks.storing import carry_out
from evalhub.common.arrays import pack, unpack
from evalhub.generation.models import Run
from evalhub.jobs.attempts import Attempt, Stopped
from evalhub.jobs.control import wake_worker
from evalhub.kinds.graph.add_outputs import Submission, plan_submissions
from evalhub.kinds.graph.models import GraphOutput, GraphScores
from generators.graphs.base import Task
from generators.graphs.generators import GRAPH_GENERATORS, generate_graphs
from metrics.errors import InputError
from metrics.graph import Reference, drawing, score_graphs
from metrics.graph.links import auc_contributions
from metrics.graph.scoring import VERSION, held_out_scores
from metrics.stats.floats import or_none


def score_systems(attempt: Attempt) -> None:
    benchmark = attempt.job.benchmark
    if not (systems := list(benchmark.systems.filter(withdrawn=False).exclude(graph_scores__version=VERSION))):
        return
    network = benchmark.network
    training, test = network.training(), network.test()
    reference = Reference(training, classes=unpack(network.shared).get("classes"), held_out=test)
    layout = cache(lambda: drawing.Layout(training))
    for done, system in enumerate(systems):
        attempt.report(done / len(systems), f"Graph metrics for {system.label}")
        # A system can be deleted at any time.
        if not (output := GraphOutput.objects.filter(system=system).first()):
            continue
        graphs, scores = output.load(network.node_count)
        scores = held_out_scores(graphs, test) if scores is None else scores
        names = [name for name in network.metrics if not (system.is_reference and name.startswith("link_"))]
        values = score_graphs([training] if system.is_reference else graphs, reference, names, scores)
        row = GraphScores(
            system=system,
            version=VERSION,
            values={name: vars(each) | {"value": or_none(each.value)} for name, each in values.items()},
            arrays=pack(contributions=None if system.is_reference else auc_contributions(*scores)),
            degrees=drawing.degree_tail(graphs[0]) if graphs else [],
            drawing=layout().paths(graphs[0]) if graphs else {},
        )
        with transaction.atomic():
            if benchmark.systems.filter(pk=system.pk).select_for_update(no_key=True).first():
                GraphScores.objects.bulk_create([row], ignore_conflicts=True)


def generate(attempt: Attempt) -> None:
    run = Run.objects.select_related("benchmark").get(job=attempt.job)
    if run.system_id:
        return
    benchmark, kind = run.benchmark, GRAPH_GENERATORS[run.generator]
    if kind.version != run.version:
        raise InputError(f"{run.generator} has changed since this run began. Start anew.")
    attempt.report(0, "Loading the graph")
    task = Task(benchmark.network.training(), benchmark.network.validation(), run.seed, attempt.report)
    generated = generate_graphs(task, run.generator, run.settings)
    scores = benchmark.network.test().scored_by(generated.scorer)
    submission = Submission(run.name, generated.graphs, scores, repr(run.identity).encode())
    description = f"Made by the generator {run.generator}, with the seed {run.seed}."
    with transaction.atomic():
        if not attempt.update(step="Storing the graphs"):
            raise Stopped
        outcome = carry_out(
            benchmark, lambda: plan_submissions(benchmark, [submission], description=description, new_version=True)
        )
        run.system = benchmark.systems.get(name=run.name, digest=submission.digest)
        run.libraries, run.report = (
            {name: version(name) for name in kind.libraries},
            {"facts": task.facts, "curves": task.curves},
        )
        run.save(update_fields=["system", "libraries", "report"])
        wake_worker(outcome.jobs)
