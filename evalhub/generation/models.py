"""Runs of generators, and the outputs that they have written so far."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from django.db import models

from evalhub.benchmarks.models import Benchmark, System
from evalhub.fields import JSONText
from evalhub.jobs.models import Job

OUTPUT_FIELDS = ("position", "text", "seconds", "constraints", "met")


# A curve's (x, y) points.
Points = Sequence[Sequence[float]]


class RunReport(TypedDict, total=False):
    """`Run.report`. It is empty until a graph generator's run has finished, and for texts."""

    # What the generator measured, such as its times. Each generator has its own keys.
    facts: dict[str, Any]
    curves: Mapping[str, Points]


class Run(models.Model):
    """One generator with one set of options. Its outputs become a system when all are written."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="runs")
    name = models.CharField(max_length=200)
    generator = models.CharField(max_length=100)
    version = models.PositiveIntegerField()
    # Every option, with the task and the constraints.
    settings = JSONText()
    # Each model's name and revision, by option.
    pins = JSONText()
    seed = models.PositiveIntegerField()
    # It covers the first so many of what the benchmark's systems are scored on.
    item_count = models.PositiveIntegerField()
    # In the playground, the one item that was typed in. Such a run makes no system.
    trial = JSONText(null=True)
    libraries = JSONText(default=dict)
    # A `RunReport`.
    report = JSONText(default=dict)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="run")
    system = models.ForeignKey(System, models.CASCADE, null=True, related_name="runs")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.system.label if self.system else self.name

    @property
    def shown_settings(self) -> dict[str, Any]:
        """With no paths of the server."""
        model_names = {option: pin.rpartition("@")[0] for option, pin in self.pins.items() if option in self.settings}
        return dict(self.settings | model_names)

    @property
    def identity(self) -> tuple[Any, ...]:
        """All that decides an item's output. It stays a plain tuple, since graphs' digests hold its `repr`."""
        return self.generator, self.version, self.shown_settings, self.pins, self.seed


class Generated(models.Model):
    """One item's output. It is stored at once, so that a run that stops can resume."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="outputs", db_index=False)
    position = models.PositiveIntegerField()
    text = models.TextField()
    seconds = models.FloatField()
    # For each constraint, its loss and whether it was met.
    constraints = JSONText()
    # Whether all that have a threshold were. Null where none has.
    met = models.BooleanField(null=True)
    # By step. Only the playground keeps them.
    curves = JSONText(default=dict)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="one_generated_per_item")]
