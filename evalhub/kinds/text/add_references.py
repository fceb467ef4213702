"""Adding and correcting references. Each change makes a new version of them all."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.checks import reference_gaps, source_copy_warning
from evalhub.benchmarks.corrections.events import ReferencesChanged, consequences
from evalhub.benchmarks.inspections import Inspector, SetMisfits, reference_copy_warning, suspicions_among
from evalhub.benchmarks.misalignment import find_reference_misfits
from evalhub.benchmarks.models import Benchmark, Inspection, ItemReferences, ReferenceInspection, ReferenceVersion
from evalhub.benchmarks.plans import Plan, excerpt
from evalhub.benchmarks.stored_keys import stored_columns
from evalhub.benchmarks.texts import item_ids, item_sources, reference_sets, stored_sets
from evalhub.common.bulk import insert_rows
from evalhub.common.controls import option_aside
from evalhub.common.wording import counted
from evalhub.readers import NO_MAPPING, ColumnMapping, References, read_references
from evalhub.readers.undecoded import settle_references
from evalhub.scoring.columns import store_column
from metrics.corpus import Corpus
from metrics.errors import InputError
from metrics.registry import create_metrics, default_metrics


def plan_references(
    benchmark: Benchmark, files: Sequence[Path], *, replace: bool = False, mapping: ColumnMapping = NO_MAPPING
) -> Plan:
    """Add reference sets; or, with `replace`, make these the only ones."""
    ids = item_ids(benchmark)
    sources = item_sources(benchmark)
    read = read_references(files, ids, sources, stored_columns(benchmark), mapping=mapping)
    old = stored_sets(benchmark)
    read.notes += settle_references(read, ids, mapping.text, stored=list(old.values()))
    uploaded = reference_sets(read)
    new = {name: texts for name, texts in uploaded.items() if texts not in old.values()}
    taken = new.keys() & old.keys()
    if taken and not replace:
        raise InputError(
            f"There is already a reference set {min(taken)!r} with other text. To correct it, upload all the sets "
            f"and choose to replace{option_aside('--replace')}. To add a set, give it another name."
        )
    sets = uploaded if replace else old | new
    if sets == old:
        return Plan("These references are already stored. Nothing changes.", None, notes=read.notes)
    by_item = [list(texts) for texts in zip(*sets.values(), strict=True)]
    references = References(list(sets), by_item)
    corpus = Corpus(references.texts, sources=sources)
    if not corpus.facts.reference_count:
        raise InputError("Every one of these references is empty.")

    gaps = reference_gaps(ids, corpus)
    set_misfits = find_reference_misfits(references.set_names, references.texts, sources)
    inspector = Inspector(corpus, benchmark.reference_versions.all())
    inspections = [inspector.inspect(system) for system in benchmark.systems.all()]
    standing = [each for each in inspections if not each.system.withdrawn]
    warnings = [gaps, *suspicions_among(benchmark, standing, set_misfits).warnings]
    warnings += [source_copy_warning(name, [texts], sources) for name, texts in new.items()]
    warnings += [reference_copy_warning(each) for each in standing if not each.system.is_reference]
    effects = consequences(Access(benchmark), ReferencesChanged(corpus.facts.reference_digest))

    def store() -> Benchmark:
        had_references = benchmark.current_references().reference_count != 0
        version = store_references(benchmark, references, corpus, gaps, set_misfits)
        for inspection in inspections:
            inspection.version = version
        Inspection.objects.bulk_create(inspections)
        if not had_references:
            _add_default_columns(benchmark, corpus)
        return benchmark

    number = benchmark.current_references().number + 1
    return Plan(
        summary=f"Version {number} of the references, with {counted(len(sets), 'set')}. "
        "Systems are scored again, and ratings are kept.",
        store=store,
        header=["Set", "Change", "First reference"],
        rows=[
            [name, _change(old.get(name), sets.get(name)), excerpt(texts[0])] for name, texts in (old | sets).items()
        ],
        notes=[*read.notes, *(effect.sentence for effect in effects)],
        warnings=[warning for warning in warnings if warning],
        needs_scoring=True,
    )


def _change(before: list[str] | None, after: list[str] | None) -> str:
    """What happens to one set, for the preview."""
    if before is None:
        return "added"
    if after is None:
        return "dropped"
    differing = sum(was != now for was, now in zip(before, after, strict=True))
    return f"{counted(differing, 'text')} corrected" if differing else "kept"


def _add_default_columns(benchmark: Benchmark, corpus: Corpus) -> None:
    """A benchmark that gets its first references gets the metrics that it would have had with them."""
    facts = dataclasses.replace(benchmark.facts(), reference_length=corpus.facts.reference_length)
    taken = set(benchmark.columns.values_list("name", flat=True))
    for metric in create_metrics(default_metrics(facts, benchmark.task), {}, facts):
        if metric.name not in taken and not benchmark.columns.filter(signature=metric.signature).exists():
            store_column(benchmark, metric.name, metric)


def store_references(
    benchmark: Benchmark, references: References, corpus: Corpus, gaps: str, misfits: SetMisfits
) -> ReferenceVersion:
    """`corpus` must have been given no language, so that its facts tell the script's."""
    version = ReferenceVersion.objects.create(
        benchmark=benchmark,
        number=benchmark.reference_versions.count() + 1,
        set_names=references.set_names,
        reference_count=corpus.facts.reference_count,
        digest=corpus.facts.reference_digest,
        language_by_script=corpus.facts.language,
        gaps=gaps,
    )
    if references.set_names:
        rows = ((version.pk, at, json.dumps(texts, ensure_ascii=False)) for at, texts in enumerate(references.texts))
        insert_rows(ItemReferences, ["version_id", "position", "texts"], rows)
    # The earlier versions' are of no more use.
    Inspection.objects.filter(version__benchmark=benchmark).delete()
    ReferenceInspection.objects.create(version=version, misfits=misfits)
    return version
