import hashlib
import json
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
from evalhub.benchmarks.kinds import OutputsUpload
from evalhub.benchmarks.misalignment import Witness, assign_blame, find_misfit
from evalhub.benchmarks.models import Benchmark, Inspection, Output, System
from evalhub.benchmarks.names import check_system_name, refuse_version_mark
from evalhub.benchmarks.plans import Plan, excerpt
from evalhub.benchmarks.stored_keys import read_outputs_for
from evalhub.benchmarks.submissions import admit, check_own_name
from evalhub.benchmarks.texts import lazy_item_ids, load_corpus, stored_sets
from evalhub.benchmarks.versions import next_version, repeat_warnings
from evalhub.common.bulk import insert_rows
from evalhub.common.wording import counted, listed
from evalhub.readers import SystemOutputs
from metrics.corpus import Corpus
from metrics.errors import InputError

# For one submission to a shared task.
MOST_SAMPLES = 10


def plan_text_outputs(benchmark: Benchmark, upload: OutputsUpload) -> Plan:
    """From files in any of the formats of docs/files.md."""
    by_submitter = upload.submitter is not None
    read = read_outputs_for(benchmark, upload.files, partial=upload.partial, by_submitter=by_submitter)
    if upload.system:
        if len(read.systems) > 1:
            raise InputError(f"One name was given, but the upload holds {len(read.systems)} systems.")
        check_system_name(upload.system)
        read.systems[0].name = upload.system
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
    outputs = SystemOutputs(
        set_name, "the references", {"": [text if text.strip() else None for text in sets[set_name]]}
    )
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
    corpus = load_corpus(benchmark)
    stored = list(benchmark.systems.all())
    new: list[tuple[System, SystemOutputs]] = []
    rows: list[list[str]] = []
    warnings: list[str] = []
    for upload in uploads:
        refuse_version_mark(upload.name, f"{upload.file}: ")
        if submitter:
            check_own_name(submitter, upload.name, stored)
        system = _describe(upload, benchmark)
        if same := next_version(system, stored, new_version, f"{upload.file}: "):
            rows.append(_preview_row(same, upload, "withdrawn" if same.withdrawn else "already stored"))
            warnings += repeat_warnings(same, description)
            continue
        system.description = description
        system.is_reference = is_reference
        warnings.append(source_copy_warning(upload.name, upload.samples.values(), corpus.sources))
        if not submitter:
            warnings += _lookalike_warnings(system, [*stored, *(other for other, _ in new)])
        new.append((system, upload))
        rows.append(_preview_row(system, upload, "new version" if system.version > 1 else "new"))

    inspector = Inspector(corpus, benchmark.current_references().predecessors())
    inspections = [inspector.inspect(system, upload.samples.values()) for system, upload in new]
    notes = []
    if submitter:
        if any(len(system.samples) > MOST_SAMPLES for system, _ in new):
            raise InputError(f"A submission may have {MOST_SAMPLES} samples at most.")
        notes = admit(benchmark, submitter, [system for system, _ in new])
        warnings += _blind_warnings(benchmark, new, corpus)
    elif new:
        warnings += _reference_warnings(benchmark, inspections, stored)

    def store() -> Benchmark:
        version = benchmark.current_references()
        for (system, upload), inspection in zip(new, inspections, strict=True):
            _store_system(system, upload)
            inspection.version = version
            inspection.save()
        return benchmark

    summary = f"{counted(len(new), 'new system')} for {benchmark.name}."
    return Plan(
        summary if new else "These outputs are already stored. Nothing changes.",
        store if new else None,
        ["System", "Status", "Items", "Samples", "Empty", "First output"],
        rows,
        notes,
        [warning for warning in warnings if warning],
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


def digest_of(upload: SystemOutputs) -> str:
    # Sorted, so that the order of a file's rows does not matter.
    samples = sorted(upload.samples)
    digest = hashlib.sha256()
    for piece in json.JSONEncoder().iterencode([samples, [upload.samples[sample] for sample in samples]]):
        digest.update(piece.encode())
    return digest.hexdigest()


def _describe(upload: SystemOutputs, benchmark: Benchmark) -> System:
    samples = sorted(upload.samples)
    runs = [upload.samples[sample] for sample in samples]
    return System(
        benchmark=benchmark,
        name=upload.name,
        digest=digest_of(upload),
        samples=samples,
        items_covered=sum(texts.count(None) < len(texts) for texts in zip(*runs, strict=True)),
        empty_outputs=sum(text is not None and not text.strip() for run in runs for text in run),
    )


def _preview_row(system: System, upload: SystemOutputs, status: str) -> list[str]:
    first = next((text for text in upload.samples[system.samples[0]] if text is not None), "")
    counts = (system.items_covered, len(system.samples), system.empty_outputs)
    return [system.label, status, *(f"{count:,}" for count in counts), excerpt(first)]


def _store_system(system: System, upload: SystemOutputs) -> None:
    system.save()
    rows = (
        (system.pk, position, index, text)
        for index, sample in enumerate(system.samples)
        for position, text in enumerate(upload.samples[sample])
        if text is not None
    )
    insert_rows(Output, ["system_id", "position", "sample", "text"], rows)
