"""Jobs, their pieces, the workers, and what the endpoints have cost."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from evalhub.fields import JSONText
from evalhub.jobs.queues import DEFAULT_QUEUE

_MOST_MISSED_HEARTBEATS = 6


class State(models.TextChoices):
    """Where a job is in its life. docs/jobs.md has the diagram."""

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
    # While it is running: its pieces travel as Celery tasks, and no worker holds the job itself.
    distributed = models.BooleanField(default=False)
    # Otherwise, the Celery node name of the worker that does. Empty for a command.
    holder = models.CharField(max_length=300, blank=True)
    # Why each of the parts that have failed in this attempt did so. The rest goes on.
    failures = JSONText(default=dict)
    # Both since a piece was last finished.
    workers_lost = models.PositiveIntegerField(default=0)
    outages = models.PositiveIntegerField(default=0)
    # It has had its second try, in a new process, after an unexpected error.
    tried_afresh = models.BooleanField(default=False)
    # The name of the worker that last took it, or a piece of it.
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
        """It is queued or running."""
        return self.state in ACTIVE

    @property
    def can_retry(self) -> bool:
        """It has ended with work left to do."""
        return self.state in (State.FAILED, State.CANCELLED)


class PieceQuerySet(models.QuerySet["Piece"]):
    """A piece is first unsent, then waiting, then held, and then finished."""

    def unfinished(self) -> "PieceQuerySet":
        """In the order of the plan."""
        return self.filter(result=None).order_by("pk")

    def waiting(self) -> "PieceQuerySet":
        """Those whose message is in the broker, unless it has been lost."""
        return self.unfinished().filter(sent=True, holder="")

    def with_data(self) -> "PieceQuerySet":
        """The finished ones that have left something for a later step."""
        return self.filter(result__isnull=False).exclude(result=b"").order_by("pk")


class Piece(models.Model):
    """A part of a running job that any worker can do."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="pieces", db_index=False)
    # A digest of the spec.
    key = models.CharField(max_length=64)
    spec = JSONText()
    sent = models.BooleanField(default=False)
    # The Celery node name of the worker that has claimed it.
    holder = models.CharField(max_length=300, blank=True)
    # The last sign of life from its holder, or when it was last sent to the broker.
    touched = models.DateTimeField(default=timezone.now)
    result = models.BinaryField(null=True)

    objects = PieceQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "key"], name="one_piece_per_key")]


class Worker(models.Model):
    """A running worker's sign of life."""

    # Its name.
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


def silent_since() -> datetime:
    """A worker whose last sign of life is older than this counts as lost."""
    return timezone.now() - timedelta(seconds=_MOST_MISSED_HEARTBEATS * settings.HEARTBEAT_SECONDS)


def live_workers() -> models.QuerySet[Worker]:
    """Those of all queues that are not silent."""
    return Worker.objects.filter(touched__gt=silent_since())
