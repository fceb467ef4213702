"""The interface of a kind of benchmark. evalhub/kinds/ has those for texts and for graphs."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from evalhub.accounts.models import User
from evalhub.benchmarks.access import Access, Need
from evalhub.benchmarks.archive_parts import Part
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.forms import OutputsForm
from evalhub.benchmarks.misalignment import Suspicions
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.navigation import Tab
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.scoring_jobs import SCORING_JOB, reuse_or_create, unstarted_jobs
from evalhub.benchmarks.upload_forms import UploadForm
from evalhub.common.extensions import implementations
from evalhub.common.wording import counted
from evalhub.jobs.handlers import JobHandler, JobProvider
from evalhub.jobs.models import ACTIVE, Job
from evalhub.jobs.queues import DEFAULT_QUEUE
from evalhub.readers import NO_MAPPING, ColumnMapping
from metrics.arrays import Floats
from metrics.errors import InputError


@dataclass(frozen=True)
class OutputsUpload:
    """Files of systems' outputs, and what the user said about them."""

    files: Sequence[Path]
    # A name for the system, in place of its file's.
    system: str = ""
    description: str = ""
    # Whether other outputs under a taken name become its next version.
    new_version: bool = False
    # Whether a system may leave out some items.
    partial: bool = False
    submitter: User | None = None
    # A kind that cannot follow it must refuse any other than the empty one.
    mapping: ColumnMapping = NO_MAPPING


class BenchmarkKind(JobProvider):
    """All that differs between kinds of benchmark. Pages, endpoints, commands and reports ask it, and name no kind.

    A subclass sets `name`, `made_from`, `benchmark_form` and `plan_benchmark`, and writes `plan_outputs` and `columns`.
    The rest has defaults. tests/examples/classification.py is a whole kind.
    """

    # As `Benchmark.kind` stores it.
    name: str

    # Words

    # It completes "Or start from".
    made_from: str
    # What a shared task withholds from submitters.
    hidden_part = "references"
    # What a system can have several of.
    samples_noun = "samples"
    # The name of a system that every benchmark of this kind has. It comes first, and cannot be changed or withdrawn.
    baseline_name = ""

    def describe_size(self, benchmark: Benchmark) -> str:
        """For the benchmark's heading."""
        return counted(benchmark.item_count, "item")

    def describe_data(self, benchmark: Benchmark) -> str:
        """For the preview of its deletion."""
        return self.describe_size(benchmark)

    def describe_outputs(self, system: System) -> str:
        """For the preview of a system's deletion."""
        return counted(system.outputs.count(), "output")

    def is_baseline(self, system: System) -> bool:
        """Whether it is the system that `baseline_name` names."""
        return bool(self.baseline_name) and system.is_reference

    # Forms and planners

    benchmark_form: type[UploadForm]
    # It takes the fields of `benchmark_form` and the `owner` as keywords.
    plan_benchmark: Callable[..., Plan]
    # The fields of the settings pages that do not apply.
    unused_settings: Collection[str] = ("language", "hide_references", "document_field", "private_items")

    def outputs_form(self, access: Access) -> type[UploadForm]:
        """Its fields are named after those of `OutputsUpload`."""
        return OutputsForm

    @abstractmethod
    def plan_outputs(self, benchmark: Benchmark, upload: OutputsUpload) -> Plan:
        """Read and check the files. A submitter is known to be within the deadline.

        Pass each system through an `Intake`, which keeps the rules on names, versions and quotas.
        """

    # Jobs

    # By `Job.kind`. Every change is followed by a scoring job, which may have nothing to do.
    jobs: Mapping[str, JobHandler] = {SCORING_JOB: JobHandler(lambda attempt: None)}

    def handler_for(self, job: Job) -> JobHandler | None:
        """A kind handles the jobs of its own benchmarks, by its table `jobs`."""
        return self.jobs.get(job.kind) if job.benchmark.kind == self.name else None

    @transaction.atomic
    def queue_scoring(self, benchmark: Benchmark, column_keys: Collection[int] | None = None) -> list[Job]:
        """The jobs that compute what a change has left unscored: in the stored columns with these keys, or in all."""
        unstarted = unstarted_jobs(benchmark, DEFAULT_QUEUE, "Scoring")
        return [reuse_or_create(unstarted, benchmark, DEFAULT_QUEUE, "Scoring")]

    def queue_rescoring(self, benchmark: Benchmark) -> list[Job]:
        """The same at a user's request, for which it may look harder for outdated scores."""
        return self.queue_scoring(benchmark)

    def unfinished_jobs(self, benchmark: Benchmark) -> list[Job]:
        """Those that are scoring or will be, and those that stopped and are the reason why scores are missing."""
        scoring = benchmark.jobs.filter(kind=SCORING_JOB)
        if active := list(scoring.filter(state__in=ACTIVE)):
            return active
        latest = scoring.first()
        return [latest] if latest and latest.can_retry else []

    # Columns

    @abstractmethod
    def columns(self, benchmark: Benchmark, systems: list[System]) -> list[Column]:
        """What the reports rest on, with one row for each of the systems."""

    def unit_count(self, benchmark: Benchmark) -> int:
        """How many things a system is scored on."""
        return benchmark.item_count

    def sample_scores(self, benchmark: Benchmark, column_name: str, systems: Sequence[System]) -> dict[int, Floats]:
        """[sample, item] scores by the system's key, for those systems for which they are known."""
        return {}

    def suspicions(self, benchmark: Benchmark) -> Suspicions:
        """Which uploads look misaligned with the benchmark."""
        return Suspicions()

    def leaderboard_notes(self, benchmark: Benchmark) -> list[str]:
        """What the leaderboard's page says about the benchmark's data."""
        return []

    # Pages

    # The name of the page that shows the benchmark's data, if it has one.
    data_page = ""
    # Between Systems and Members.
    settings_tabs: Sequence[Tab] = ()

    def tabs(self, access: Access) -> list[Tab]:
        """Between Compare and Jobs."""
        return []

    def upload_tabs(self) -> list[Tab]:
        """The pages for what can be uploaded beside outputs."""
        return []

    # Exports

    # Its own tables. An archive has the items, references, systems and outputs anyway.
    archive_parts: Sequence[Part] = ()
    # Who may download an archive, which holds the hidden part.
    export_need: Need = "member"
    export_layouts: Collection[str] = ("archive",)

    def upgrade_restored(self, benchmark: Benchmark) -> None:
        """Do for the rows from an older archive what the migrations have done for a database."""


def all_kinds() -> dict[str, BenchmarkKind]:
    """By name."""
    return {kind.name: kind for kind in implementations(BenchmarkKind)}


def kind_named(name: str) -> BenchmarkKind:
    """It fails for a benchmark from an instance that has more kinds than this one."""
    if kind := all_kinds().get(name):
        return kind
    raise InputError(f"This instance has no kind of benchmark {name!r}.")


def kind_of(benchmark: Benchmark) -> BenchmarkKind:
    """The object for the name that the benchmark stores."""
    return kind_named(benchmark.kind)
