import uuid
from pathlib import Path
from typing import Any

from django.conf import settings as django_settings
from django.db import models

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import TRAINED_FOLDER
from evalhub.fields import JSONText
from evalhub.jobs.models import Job


class _WithoutDocuments(models.Manager["Training"]):
    def get_queryset(self) -> Any:
        return super().get_queryset().defer("documents").select_related("job")


class Training(models.Model):
    """A model that members trained. Only its own benchmark may use it, since it may repeat its documents."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="trainings")
    name = models.CharField(max_length=60)
    # Names its folder. After a restore, a row's number could meet another model's files on some host.
    key = models.UUIDField(default=uuid.uuid4)
    kind = models.CharField(max_length=40)
    settings = JSONText()
    # Each is the fields of a `Document`.
    documents = JSONText()
    curves = JSONText(default=dict)
    # Set once all its parts are stored.
    report = JSONText(null=True)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="training")
    created = models.DateTimeField(auto_now_add=True)

    objects = _WithoutDocuments()

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["benchmark", "name"], name="one_training_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return Path(django_settings.HOME, TRAINED_FOLDER, self.key.hex, self.name)


class ModelPart(models.Model):
    """The next bytes of one of a trained model's files."""

    training = models.ForeignKey(Training, models.CASCADE, related_name="parts")
    file = models.CharField(max_length=200)
    data = models.BinaryField()


class Trajectory(models.Model):
    """One or two documents, as an encoder sees them."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="trajectories")
    model = models.CharField(max_length=500)
    texts = JSONText()
    result = JSONText(null=True)
    job = models.OneToOneField(Job, models.CASCADE, related_name="trajectory")

    class Meta:
        ordering = ["-pk"]
