"""Trainings, the files of their models, and trajectories."""

import uuid
from pathlib import Path, PurePath
from typing import Any, cast

from django.conf import settings as django_settings
from django.db import models

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import TRAINED_FOLDER
from evalhub.fields import JSONText
from evalhub.jobs.models import Job
from evalhub.training.kinds import AnyKind, find_kind
from evalhub.training.kinds.base import Report


class _WithoutExamples(models.Manager["Training"]):
    def get_queryset(self) -> models.QuerySet["Training"]:
        return super().get_queryset().defer("documents").select_related("job")


class Training(models.Model):
    """A model that members trained. Only its own benchmark may use it, since it may repeat its examples."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="trainings")
    name = models.CharField(max_length=60)
    # Names its folder. After a restore, a row's number could meet another model's files on some host.
    key = models.UUIDField(default=uuid.uuid4)
    kind = models.CharField(max_length=40)
    # Every option. One of the benchmark's own models stands here by its name.
    settings = JSONText()
    # Its examples, each as the fields of its kind's `example_type`.
    documents = JSONText()
    curves = JSONText(default=dict)
    # Set once all its parts are stored.
    report = JSONText(null=True)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="training")
    created = models.DateTimeField(auto_now_add=True)

    objects = _WithoutExamples()

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["benchmark", "name"], name="one_training_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        """Where its files lie on this host, once they have been needed here."""
        return Path(django_settings.HOME, TRAINED_FOLDER, self.key.hex, self.name)

    @property
    def training_kind(self) -> AnyKind:
        """The object that `kind` names."""
        return find_kind(self.kind)

    @property
    def finished_report(self) -> Report:
        """For a training that is known to have finished."""
        assert self.report
        return cast(Report, self.report)

    @property
    def shown_settings(self) -> dict[str, Any]:
        """With no paths of the server: a folder that a command named goes by its own name."""
        settings = dict(self.settings)
        for option in self.training_kind.model_options:
            model = PurePath(settings.get(option, ""))
            if model.is_absolute():
                settings[option] = model.name
        return settings

    def examples(self) -> list[Any]:
        """As its kind read them from the file."""
        example_type = self.training_kind.example_type
        return [example_type(**fields) for fields in self.documents]

    def options_naming(self, model: "Training") -> list[str]:
        """The options by which it builds on another of its benchmark's models."""
        return [
            option
            for option, allowed in self.training_kind.model_options.items()
            if model.kind in allowed.own_kinds and self.settings.get(option) == model.name
        ]


class ModelPart(models.Model):
    """The next bytes of one of a trained model's files."""

    training = models.ForeignKey(Training, models.CASCADE, related_name="parts")
    # Its path within the model's folder, with forward slashes.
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
