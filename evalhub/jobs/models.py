from django.conf import settings
from django.db import models
from django.utils import timezone

from evalhub.fields import JSONText
from evalhub.jobs.queues import DEFAULT_QUEUE


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)


class Job(models.Model):
    """The truth about a piece of background work. The broker's message only wakes a worker."""

    benchmark = models.ForeignKey("benchmarks.Benchmark", models.CASCADE, related_name="jobs")
    # A key of the `jobs` of its benchmark's kind.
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
    tried_afresh = models.BooleanField(default=False)
    outages = models.PositiveIntegerField(default=0)
    # Where its worker runs.
    place = models.CharField(max_length=300, blank=True)
    # The account whose quota its workers' time counts against.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    seconds = models.FloatField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    # The last sign of life from its worker, or when it was last sent to the broker.
    touched = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)
    # A worker has sent `job_ended` for it.
    announced = models.BooleanField(default=False)

    class Meta:
        ordering = ["-pk"]

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def can_retry(self) -> bool:
        return self.state in (State.FAILED, State.CANCELLED)


class Piece(models.Model):
    """A part of a running job that any worker can do."""

    OWNER = "its job's worker"

    job = models.ForeignKey(Job, models.CASCADE, related_name="pieces", db_index=False)
    # A digest of the spec.
    key = models.CharField(max_length=64)
    spec = JSONText()
    # Empty while it is open.
    holder = models.CharField(max_length=300, blank=True)
    touched = models.DateTimeField(default=timezone.now)
    result = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "key"], name="one_piece_per_key")]


class Worker(models.Model):
    place = models.CharField(max_length=300)
    queue = models.CharField(max_length=40)
    process = models.PositiveIntegerField()
    version = models.CharField(max_length=40)
    started = models.DateTimeField(auto_now_add=True)
    touched = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["queue", "place"]


class Spending(models.Model):
    """An endpoint's tokens so far."""

    endpoint = models.TextField(primary_key=True)
    prompt = models.BigIntegerField()
    completion = models.BigIntegerField()
