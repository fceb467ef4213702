"""Encoding documents for their pictures, as a job: the web process loads no model."""

from django.db import transaction

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import check_chosen, with_own_folders
from evalhub.jobs.attempts import Attempt
from evalhub.jobs.models import Job
from evalhub.jobs.queues import MODEL_QUEUE
from evalhub.training.models import Trajectory
from generators.time_control.trajectories import documents_for, trajectories
from metrics.neural.checkpoints import Checkpoint, resolve

_TRAJECTORIES_KEPT = 20


def _checkpoint(benchmark: Benchmark, model: str) -> Checkpoint:
    location = with_own_folders(benchmark, {"model": model})["model"]
    check_chosen(benchmark, [location])
    return resolve(location)


def start_trajectory(benchmark: Benchmark, model: str, first: str, second: str = "") -> Trajectory:
    """Queue one document's encoding, or that of two and their alignment. Only the latest few are kept."""
    texts = [first, second] if second else [first]
    # It refuses what cannot be drawn.
    documents_for(_checkpoint(benchmark, model), texts)
    with transaction.atomic():
        for old in benchmark.trajectories.select_related("job")[_TRAJECTORIES_KEPT - 1 :]:
            if not old.job.is_active:
                old.job.delete()
        job = Job.objects.create(benchmark=benchmark, kind="trace", queue=MODEL_QUEUE, title="Encoding a document")
        return benchmark.trajectories.create(model=model, texts=texts, job=job)


def trace(attempt: Attempt) -> None:
    """The job."""
    trajectory = Trajectory.objects.get(job=attempt.job)
    attempt.report(0, "Loading the models")
    trajectory.result = trajectories(_checkpoint(attempt.job.benchmark, trajectory.model), trajectory.texts)
    trajectory.save(update_fields=["result"])
