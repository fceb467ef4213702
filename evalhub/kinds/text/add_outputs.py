"""Uploading systems' texts, with warnings about those that look misaligned or copied."""

from collections.abc import Sequence
from dataclasses import replace

from evalhub.accounts.models import User
from evalhub.benchmarks.checks import source_copy_warning
from evalhub.benchmarks.inspections import (
    Inspector,
    inspections_of,
    reference_copy_warning,
    set_misfits_of,
    suspicions_among,
)
from evalhub.benchmarks.intake import Intake, upload_status
from evalhub.benchmarks.item_storage import (
    store_outputs,
    system_for,
)
from evalhub.benchmarks.kinds import OutputsUpload
from evalhub.benchmarks.misalignment import Witness, assign_blame, find_misfit
from evalhub.benchmarks.models import Benchmark, Inspection, System
from evalhub.benchmarks.names import refuse_version_mark
from evalhub.benchmarks.plans import Plan, excerpt
from evalhub.benchmarks.stored_keys import read_outputs_for
from evalhub.benchmarks.texts import lazy_item_ids, load_corpus, stored_sets
from evalhub.common.wording import counted, listed
from evalhub.kinds.text.undecoded_outputs import settle_upload
from evalhub.readers import SystemOutputs
from metrics.corpus import Corpus
from metrics.errors import InputError

# For one submission to a shared task.
MOST_SAMPLES = 10


def plan_text_outputs(benchmark: Benchmark, upload: OutputsUpload) -> Plan:
    """From files in any of the formats of docs/files.md."""
    read = read_outputs_for(benchmark, upload)
    read.notes += settle_upload(benchmark, upload, read.systems)
    plan = plan_systems(
        benchmark,
        read.systems,
        description=upload.description,
        new_version=upload.new_version,
        submitter=upload.submitter,
    )
    return replace(plan, notes=[*read.notes, *plan.notes])


def plan_reference_system(benchmark: Benchmark, set_name: str) -> Plan:
    """Let a reference set stand as a system, so that people can rate it blind."""
    sets = stored_sets(benchmark)
    if set_name not in sets:
        raise InputError(f"There is no reference set {set_name!r}. The sets are: {listed(list(sets)) or 'none'}.")
    texts = [text if text.strip() else None for text in sets[set_name]]
    outputs = SystemOutputs(set_name, "the references", {"": texts})
    if benchmark.systems.filter(name=set_name, is_reference=False).exists():
        raise InputError(f"An uploaded system is already named {set_name!r}.")
    return plan_systems(benchmark, [outputs], new_version=True, is_reference=True)


def plan_systems(
    benchmark: Benchmark,
    uploads: Sequence[SystemOutputs],
    *,
    description: str = "",
    new_version: bool = False,
    is_reference: bool = False,
    submitter: User | None = None,
) -> Plan:
    """For outputs that have been read, or that a generator wrote."""
    corpus = load_corpus(benchmark)
    intake = Intake(benchmark, description=description, new_version=new_version, submitter=submitter)
    new: list[tuple[System, SystemOutputs]] = []
    rows: list[list[str]] = []
    # One list, so that the warnings stand in the order of the systems.
    warnings = intake.warnings
    for upload in uploads:
        refuse_version_mark(upload.name, f"{upload.file}: ")
        earlier = [*intake.stored, *intake.new]
        system = system_for(benchmark, upload)
        if same := intake.add(system, where=f"{upload.file}: "):
            rows.append(_preview_row(same, upload))
            continue
        system.is_reference = is_reference
        warnings.append(source_copy_warning(upload.name, upload.samples.values(), corpus.sources))
        if not submitter:
            warnings += _lookalike_warnings(system, earlier)
        new.append((system, upload))
        rows.append(_preview_row(system, upload))

    inspector = Inspector(corpus, benchmark.current_references().predecessors())
    inspections = [inspector.inspect(system, upload.samples.values()) for system, upload in new]
    if submitter and any(len(system.samples) > MOST_SAMPLES for system in intake.new):
        raise InputError(f"A submission may have {MOST_SAMPLES} samples at most.")
    notes = intake.finish()
    if submitter:
        warnings += _blind_warnings(benchmark, new, corpus)
    elif new:
        warnings += _reference_warnings(benchmark, inspections, intake.stored)

    def store() -> Benchmark:
        version = benchmark.current_references()
        for (system, upload), inspection in zip(new, inspections, strict=True):
            store_outputs(system, upload)
            inspection.version = version
            inspection.save()
        return benchmark

    summary = f"{counted(len(new), 'new system')} for {benchmark.name}."
    return Plan(
        summary=summary if new else "These outputs are already stored. Nothing changes.",
        store=store if new else None,
        header=["System", "Status", "Items", "Samples", "Empty", "First output"],
        rows=rows,
        notes=notes,
        warnings=[warning for warning in warnings if warning],
        needs_scoring=True,
    )


def _lookalike_warnings(system: System, others: Sequence[System]) -> list[str]:
    warnings = []
    namesakes = [other for other in others if other.name != system.name and other.name.lower() == system.name.lower()]
    if namesakes:
        warnings.append(f"{system.label} will be another system than {namesakes[0].label}.")
    if twins := [other for other in others if other.digest == system.digest]:
        warnings.append(f"{system.label} has exactly the outputs of {twins[0].label}.")
    return warnings


def _reference_warnings(benchmark: Benchmark, new: Sequence[Inspection], stored: Sequence[System]) -> list[str]:
    standing = inspections_of(benchmark, [system for system in stored if not system.withdrawn])
    suspicions = suspicions_among(benchmark, [*standing, *new], set_misfits_of(benchmark))
    warnings = list(suspicions.references)
    for inspection in new:
        label = inspection.system.label
        warnings.append(suspicions.systems.get(label, ""))
        if not inspection.system.is_reference:
            warnings.append(reference_copy_warning(inspection))
    return warnings


def _blind_warnings(benchmark: Benchmark, new: Sequence[tuple[System, SystemOutputs]], corpus: Corpus) -> list[str]:
    """By the sources alone. Other warnings would tell a submitter, at no cost, how their texts fit the references."""
    no_references = [()] * len(corpus)
    witnesses = [
        Witness(system.label, find_misfit(upload.samples.values(), no_references, corpus.sources), system.digest)
        for system, upload in new
    ]
    return assign_blame(witnesses, {}, lazy_item_ids(benchmark)).warnings


def _preview_row(system: System, upload: SystemOutputs) -> list[str]:
    status = "withdrawn" if system.withdrawn else upload_status(system)
    first = next((text for text in upload.samples[system.samples[0]] if text is not None), "")
    counts = (system.items_covered, len(system.samples), system.empty_outputs)
    return [system.label, status, *(f"{count:,}" for count in counts), excerpt(first)]
