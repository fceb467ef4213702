"""What the reports store: their cache, fitted combinations, frozen leaderboards and suites."""

from typing import NamedTuple

from django.db import models
from django.urls import reverse

from evalhub.fields import JSONText


class ReportPart(models.Model):
    """A computed piece of a report. It is only a cache: any row can be deleted."""

    benchmark = models.ForeignKey("benchmarks.Benchmark", models.CASCADE, related_name="report_parts", db_index=False)
    key = models.TextField()
    # A digest of everything that the piece was computed from.
    inputs = models.CharField(max_length=64)
    data = JSONText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "key"], name="one_report_part_per_key")]


class Term(NamedTuple):
    """One metric's column in a combination."""

    name: str
    signature: str
    weight: float


class Combination(models.Model):
    """Weights that were fitted to a criterion's ratings. They stay as they are until someone fits them again."""

    benchmark = models.ForeignKey("benchmarks.Benchmark", models.CASCADE, related_name="combinations", db_index=False)
    criterion = models.TextField()
    criterion_signature = models.TextField()
    # A list for each `Term`.
    terms = JSONText()
    intercept = models.FloatField()
    higher_is_better = models.BooleanField()
    description = models.TextField()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["benchmark", "criterion"], name="one_combination_per_criterion")]

    def __str__(self) -> str:
        return self.column_name

    @property
    def column_name(self) -> str:
        """The name under which it stands on the leaderboard."""
        return f"combined:{self.criterion}"

    @property
    def named_terms(self) -> list[Term]:
        """`terms` as records."""
        return [Term(*term) for term in self.terms]


class Snapshot(models.Model):
    """A frozen copy of a leaderboard, whose address can be cited."""

    benchmark = models.ForeignKey("benchmarks.Benchmark", models.CASCADE, related_name="snapshots", db_index=False)
    # A digest of the content, which is JSON.
    key = models.CharField(max_length=64)
    content = models.TextField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["benchmark", "key"], name="one_snapshot_per_key")]

    def __str__(self) -> str:
        return f"the frozen copy of {self.created:%Y-%m-%d %H:%M}"

    def get_absolute_url(self) -> str:
        return reverse("snapshot", args=[self.benchmark.name, self.key])


class Suite(models.Model):
    """Benchmarks that are ranked together, each as a track."""

    name = models.CharField(max_length=80, unique=True)
    # Null where a command made it.
    owner = models.ForeignKey("accounts.User", models.SET_NULL, null=True, related_name="+")
    benchmarks = models.ManyToManyField("benchmarks.Benchmark", related_name="suites")

    class Meta:
        ordering = ["name"]

    def get_absolute_url(self) -> str:
        return reverse("suite", args=[self.name])
