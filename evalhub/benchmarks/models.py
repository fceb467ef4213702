"""Benchmarks, with their items, references, systems and outputs."""

import re
import secrets

import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from evalhub.benchmarks.copies import Copies
from evalhub.benchmarks.misalignment import Misfit
from evalhub.fields import JSONText
from metrics.arrays import Flags
from metrics.corpus import CorpusFacts


class Benchmark(models.Model):
    """A fixed test, with its settings. What it is made of depends on its kind."""

    name = models.CharField(max_length=80, unique=True)
    description = models.TextField(blank=True)
    # The name of a `BenchmarkKind`.
    kind = models.CharField(max_length=40, default="text")
    task = models.CharField(max_length=40)
    # Empty: whatever the references' script implies.
    language = models.CharField(max_length=3, blank=True)
    public = models.BooleanField(default=False)
    hide_references = models.BooleanField(default=False)
    deadline = models.DateTimeField(null=True)
    # Systems for each submitter.
    quota = models.PositiveIntegerField(null=True)
    # A rule of `splits.private_items`, and the secret behind its random choice.
    private_items = models.CharField(max_length=300, blank=True)
    split_key = models.CharField(max_length=64, default=secrets.token_hex)
    # The `document_field` by which the private items were drawn, once that has changed. Null: the present one.
    split_field = models.CharField(max_length=200, null=True)  # noqa: DJ001
    revealed = models.BooleanField(default=False)
    # The items' field that names their document. Documents are then what intervals and tests resample.
    document_field = models.CharField(max_length=200, blank=True)
    # 0 for a kind that has no items.
    item_count = models.PositiveIntegerField(default=0)
    has_keywords = models.BooleanField(default=False)
    has_sources = models.BooleanField(default=False)
    # Goes up with each upload, so that one planned against older data is planned again.
    revision = models.PositiveIntegerField(default=0)
    # Goes up whenever the items' fields change, so that what was worked out from them is worked out again.
    fields_revision = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("leaderboard", args=[self.name])

    @property
    def is_shared_task(self) -> bool:
        """It has a rule, a submitter or a submission."""
        if self.deadline or self.private_items or self.quota is not None:
            return True
        has_submitters = self.memberships.filter(role="submitter").exists()
        return has_submitters or self.systems.filter(submitter__isnull=False).exists()

    @property
    def split_document_field(self) -> str:
        """The item field by whose documents the private items are drawn."""
        return self.document_field if self.split_field is None else self.split_field

    @property
    def closure(self) -> str:
        """Why submitters can no longer upload, if so."""
        if self.revealed:
            return "Submissions are closed, because the final scores have been revealed."
        if self.deadline and timezone.now() > self.deadline:
            return f"Submissions closed on {self.deadline:%Y-%m-%d at %H:%M} UTC."
        return ""

    def submissions_left(self, submitter: int) -> int | None:
        """Withdrawn systems and every version count."""
        if self.quota is None:
            return None
        submitted = self.systems.filter(submitter=submitter).count()
        return max(self.quota - submitted, 0)

    def current_references(self) -> "ReferenceVersion":
        """Every text benchmark has a version, if only an empty one. Other kinds may have none."""
        return self.reference_versions.latest("number")

    def facts(self) -> CorpusFacts:
        """What decides which metrics apply, and their defaults. No text is loaded for it."""
        version = self.current_references()
        language = self.language or version.language_by_script
        return CorpusFacts(language, version.reference_count, version.digest, self.has_keywords, self.has_sources)


class Item(models.Model):
    """One input. Only its fields can change once it is stored."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="items", db_index=False)
    # Counts from 0. Outputs, references and score arrays all find their item by it.
    position = models.PositiveIntegerField()
    # The id in the user's files.
    key = models.CharField(max_length=200)
    source = models.TextField()
    keywords = JSONText()
    fields = JSONText()

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["benchmark", "position"], name="one_item_per_position"),
            models.UniqueConstraint(fields=["benchmark", "key"], name="one_item_per_key"),
        ]


class ReferenceVersion(models.Model):
    """All the reference sets as they stood at one time. It never changes; a correction is a new version."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="reference_versions")
    number = models.PositiveIntegerField()
    set_names = JSONText()
    reference_count = models.IntegerField()
    digest = models.CharField(max_length=64)
    language_by_script = models.CharField(max_length=3, blank=True)
    # Names the items that have no reference, if any do.
    gaps = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "number"], name="one_version_per_number")]

    def predecessors(self) -> models.QuerySet["ReferenceVersion"]:
        """The benchmark's earlier versions."""
        return self.benchmark.reference_versions.filter(number__lt=self.number)


class ItemReferences(models.Model):
    """One item's references in one version."""

    version = models.ForeignKey(ReferenceVersion, models.CASCADE, related_name="rows", db_index=False)
    position = models.PositiveIntegerField()
    # One text for each of the version's sets, "" where the set has none.
    texts = JSONText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "position"], name="one_reference_row_per_item")]


def system_label(name: str, version: int) -> str:
    """How reports and files name a version. The first has the bare name."""
    return name if version == 1 else f"{name}@v{version}"


def has_version_mark(name: str) -> bool:
    """Whether it ends like the label of a later version, as in NAME@v2."""
    return bool(re.search(r"@v\d+$", name))


class System(models.Model):
    """One version of a system. Its outputs never change, so a score or rating always means the same text."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="systems")
    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField()
    submitter = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    digest = models.CharField(max_length=64)
    samples = JSONText()
    items_covered = models.PositiveIntegerField()
    empty_outputs = models.PositiveIntegerField()
    # What the uploaded texts had that was never decoded, and the choice about it: "clean" or "keep". Mostly empty.
    undecoded = models.TextField(blank=True, default="")
    text_choice = models.CharField(max_length=10, blank=True, default="")
    # A reference set that stands as a system, so that people can rate it blind.
    is_reference = models.BooleanField(default=False)
    # Of a graph benchmark: its graphs hold most of the test edges. For texts, an `Inspection` says what is copied.
    copies_references = models.BooleanField(default=False)
    # Kept, but left out of reports and new campaigns.
    withdrawn = models.BooleanField(default=False)
    description = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["benchmark", "name", "version"], name="one_system_per_version")]

    def __str__(self) -> str:
        return self.label

    @property
    def label(self) -> str:
        """Its name, with the version after the first."""
        return system_label(self.name, self.version)

    @property
    def short_digest(self) -> str:
        """Names the outputs in a file, where a version's number can change. No spreadsheet reads it as a number."""
        return f"sha-{self.digest[:12]}"

    @property
    def text_note(self) -> str:
        """A sentence on its undecoded text, for whoever reads its scores. Empty if it had none."""
        if not self.text_choice:
            return ""
        outcome = "They were cleaned." if self.text_choice == "clean" else "They are scored as they were."
        return f"Its texts were uploaded with {self.undecoded}. {outcome}"


class Output(models.Model):
    """What a system gave for one item, in one sample. An item that it left out has no row."""

    system = models.ForeignKey(System, models.CASCADE, related_name="outputs", db_index=False)
    position = models.PositiveIntegerField()
    # An index into the system's `samples`.
    sample = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "position", "sample"], name="one_output_per_sample")]


class Inspection(models.Model):
    """How a system's outputs stand to one version of the references. It is only a cache: any row can be deleted."""

    version = models.ForeignKey(ReferenceVersion, models.CASCADE, related_name="inspections", db_index=False)
    system = models.ForeignKey(System, models.CASCADE, related_name="+")
    misfit = JSONText(null=True)
    # A bit for each item.
    copied = models.BinaryField()
    nearly_all_copied = models.BooleanField()
    # The same for earlier references that the current ones correct. They count only for hiding.
    copied_earlier = models.BinaryField(default=b"")
    nearly_all_copied_earlier = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "system"], name="one_inspection_per_version")]

    @classmethod
    def of(cls, system: System, misfit: Misfit | None, copies: Copies, earlier: Copies) -> "Inspection":
        """The row for these findings. It has no version yet."""
        return cls(
            system=system,
            misfit=misfit,
            copied=np.packbits(copies.items).tobytes(),
            nearly_all_copied=copies.nearly_all,
            copied_earlier=np.packbits(earlier.items).tobytes(),
            nearly_all_copied_earlier=earlier.nearly_all,
        )

    @property
    def found_misfit(self) -> Misfit | None:
        """The field `misfit`, as its record."""
        return Misfit(*self.misfit) if self.misfit else None

    def copied_items(self, item_count: int) -> Flags:
        """Those whose output equals one of this version's references."""
        return _flags(self.copied, item_count)

    def revealing_items(self, item_count: int) -> Flags:
        """Those whose output equals a reference, or what one was before it was corrected."""
        return self.copied_items(item_count) | _flags(self.copied_earlier, item_count)

    @property
    def reveals_nearly_all(self) -> bool:
        """Whether the system is nearly all references, of this version or from before a correction."""
        return self.nearly_all_copied or self.nearly_all_copied_earlier


def _flags(bits: bytes | memoryview, count: int) -> Flags:
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).astype(bool)


class ReferenceInspection(models.Model):
    """How the reference sets line up with each other and the sources. It too is only a cache."""

    version = models.OneToOneField(ReferenceVersion, models.CASCADE, related_name="+")
    # By the set's name.
    misfits = JSONText()
