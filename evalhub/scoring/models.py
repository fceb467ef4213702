"""The columns of a text benchmark, and each system's scores in them."""

import zlib
from pathlib import PurePath
from typing import Any

import numpy as np
from django.db import models

from evalhub.benchmarks.models import Benchmark, System
from evalhub.fields import JSONText
from metrics.arrays import Floats
from metrics.base import Scores
from metrics.stats.floats import or_none

# Arrays are stored as little-endian doubles, so the database can cut one item's value out of `per_item`.
STORED_FLOAT = np.dtype("<f8")


class MetricColumn(models.Model):
    """A leaderboard column: the scores that have one signature."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="columns")
    name = models.CharField(max_length=220)
    # Empty for scores that were computed elsewhere.
    metric = models.CharField(max_length=100, blank=True)
    options = JSONText(default=dict)
    # What its first scoring settled, such as a model's revision, so that later systems are scored alike.
    pins = JSONText(default=dict)
    signature = models.TextField()
    higher_is_better = models.BooleanField(null=True)
    # Of imported scores: whether a change of the references outdates them.
    uses_references = models.BooleanField(default=True)
    # Those that were asked to score it.
    jobs = models.ManyToManyField("jobs.Job", related_name="columns")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["benchmark", "name"], name="one_column_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_imported(self) -> bool:
        """Whether its scores were computed elsewhere."""
        return not self.metric

    def scores(self) -> "models.QuerySet[Score]":
        """They are tied to it by their signature, so those under earlier options come back with these."""
        return Score.objects.filter(system__benchmark=self.benchmark_id, signature=self.signature)

    @property
    def shown_options(self) -> dict[str, Any]:
        """With no paths of the server: a model's folder goes by its own name."""
        if self.options.get("endpoint"):
            return dict(self.options)
        folders = {
            option: PurePath(value).name
            for option, value in self.options.items()
            if option.endswith("model") and value and PurePath(value).is_absolute()
        }
        return dict(self.options | folders)


class Score(models.Model):
    """One system's scores under one signature: over all the items, and for each."""

    system = models.ForeignKey(System, models.CASCADE, related_name="scores", db_index=False)
    signature = models.TextField()
    value = models.FloatField(null=True)
    spread = models.FloatField(null=True)
    libraries = JSONText(default=dict)
    # Of imported scores: when all of them were last given. That tells which references they were computed against.
    created = models.DateTimeField(auto_now_add=True)
    # The positions of the items that each flag, such as "truncated", applies to.
    flags = JSONText(default=dict)
    # A judge's replies, under keys such as "item0": the database would take a bare number for an index.
    explanations = JSONText(default=dict)
    per_item = models.BinaryField()
    # [item, width], compressed. All NaN where the value was not computed from the items.
    statistics = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "signature"], name="one_score_per_signature")]

    @classmethod
    def of(cls, system: System, scores: Scores, libraries: dict[str, str]) -> "Score":
        """The row for a metric's result. It is not stored yet."""
        return cls(
            system=system,
            signature=scores.signature,
            value=or_none(scores.value),
            spread=scores.spread,
            libraries=libraries,
            flags={flag: sorted(positions) for flag, positions in scores.remarks.flags.items()},
            explanations={f"item{position}": text for position, text in scores.remarks.explanations.items()},
            per_item=scores.per_item.astype(STORED_FLOAT).tobytes(),
            statistics=zlib.compress(scores.statistics.astype(STORED_FLOAT).tobytes(), 1),
        )

    def item_values(self) -> Floats:
        """One for each of the benchmark's items. NaN is missing."""
        return np.frombuffer(self.per_item, STORED_FLOAT)

    def item_statistics(self) -> Floats:
        """[item, width]: what the metric aggregates, and so what intervals and tests resample."""
        flat = np.frombuffer(zlib.decompress(self.statistics), STORED_FLOAT)
        return flat.reshape(len(self.item_values()), -1)
