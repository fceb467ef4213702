from django.db import models
from django.utils import timezone

from evalhub.jobs.queues import DEFAULT_QUEUE


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Job(models.Model):
    """The truth about a piece of background work. The broker's message only wakes a worker."""

    benchmark = models.ForeignKey("benchmarks.Benchmark", models.CASCADE, related_name="jobs")
    # A key of `runner.handlers`.
    kind = models.CharField(max_length=40)
    queue = models.CharField(max_length=40, default=DEFAULT_QUEUE)
    title = models.CharField(max_length=200)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    step = models.TextField(blank=True)
    error = models.TextField(blank=True)
    log = models.TextField(blank=True)
    # Goes up with each claim. A worker writes only while it is unchanged, so a superseded worker writes nothing.
    attempt = models.PositiveIntegerField(default=0)
    workers_lost = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    # The last sign of life from its worker, or when it was last sent to the broker.
    touched = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    @property
    def is_active(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)

    @property
    def can_retry(self) -> bool:
        return self.state in (State.FAILED, State.CANCELLED)
