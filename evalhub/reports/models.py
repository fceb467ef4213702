from django.db import models


class ReportPart(models.Model):
    """A computed piece of a report. It is only a cache: any row can be deleted."""

    benchmark = models.ForeignKey("benchmarks.Benchmark", models.CASCADE, related_name="report_parts", db_index=False)
    key = models.TextField()
    # A digest of everything that the piece was computed from.
    inputs = models.CharField(max_length=64)
    data = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "key"], name="one_report_part_per_key")]
