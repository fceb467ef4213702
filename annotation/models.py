import secrets
import uuid

from django.db import models
from django.urls import reverse

from evalhub.benchmarks.models import Benchmark, Output, System


class Pool(models.Model):
    """A group of raters: a campaign's, or an imported file's. Each has its own columns unless it is merged."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="pools")
    name = models.CharField(max_length=200)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="merged")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["benchmark", "name"], name="one_pool_per_name")]


class Scale(models.TextChoices):
    BOUNDED = "bounded"
    # Ranked among the rater's ratings of the same item.
    RELATIVE = "relative"
    # Ranked among all the rater's ratings.
    UNBOUNDED = "unbounded"


class Criterion(models.Model):
    """What a pool rated, and on which scale."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="criteria")
    name = models.CharField(max_length=200)
    scale = models.CharField(max_length=20, choices=Scale, default=Scale.BOUNDED)
    low = models.FloatField()
    high = models.FloatField()
    # False where the scale was taken from the ratings themselves.
    declared = models.BooleanField(default=True)
    higher_is_better = models.BooleanField(default=True)
    # A campaign's copy of the rubric, so that the record holds what its raters read.
    rubric = models.JSONField(null=True)
    # Goes up whenever the ratings change.
    revision = models.PositiveIntegerField(default=0)
    # The first pool to rate a criterion gets the plain column name.
    first_rated = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["pool", "name"], name="one_criterion_per_name")]

    @property
    def scale_name(self) -> str:
        return f"{self.low:g} to {self.high:g}" if self.scale == Scale.BOUNDED else self.scale

    @property
    def scale_description(self) -> str:
        return self.scale_name + (" as observed" if self.scale == Scale.BOUNDED and not self.declared else "")


class Rater(models.Model):
    pool = models.ForeignKey(Pool, models.CASCADE, related_name="raters")
    # The id in an imported file, or the fingerprint of a campaign rater's cookie.
    key = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pool", "key"], name="one_rater_per_key")]


class Rating(models.Model):
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="ratings")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="ratings")
    output = models.ForeignKey(Output, models.PROTECT, related_name="ratings")
    score = models.FloatField()


def _link_secret() -> str:
    return secrets.token_urlsafe(18)


class Campaign(models.Model):
    pool = models.OneToOneField(Pool, models.CASCADE, related_name="campaign")
    secret = models.CharField(max_length=40, unique=True, default=_link_secret)
    systems = models.ManyToManyField(System, related_name="campaigns")
    instructions = models.TextField(blank=True)
    show_source = models.BooleanField()
    raters_per_output = models.PositiveIntegerField()
    item_count = models.PositiveIntegerField()
    seed = models.PositiveIntegerField()
    is_open = models.BooleanField(default=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.pool.benchmark.name, self.pk])

    @property
    def rater_path(self) -> str:
        return reverse("rate", args=[self.secret])


class Task(models.Model):
    """One output to be rated. Tasks are handed out in the order of their keys."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="tasks", db_index=False)
    output = models.ForeignKey(Output, models.PROTECT, related_name="+")
    # Raters who have finished it or hold it now.
    taken = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["campaign", "id"])]


class Assignment(models.Model):
    # Random, because the rater's page carries it, and a serial number could tell the systems apart.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    task = models.ForeignKey(Task, models.CASCADE, related_name="assignments", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="assignments")
    # Null once it is finished or has lapsed.
    held_until = models.DateTimeField(null=True, db_index=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "rater"], name="one_assignment_per_rater")]
