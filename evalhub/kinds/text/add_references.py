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
from evalhub.common.wording import counted
from evalhub.readers import References, read_references
from evalhub.scoring.columns import store_column
from metrics.corpus import Corpus
from metrics.errors import InputError
from metrics.registry import create_metrics, default_metrics


def plan_references(benchmark: Benchmark, files: Sequence[Path], *, replace: bool = False) -> Plan:
    """Add reference sets; or, with `replace`, make these the only ones."""
    ids = item_ids(benchmark)
    read = read_references(files, ids, item_sources(benchmark), stored_columns(benchmark))
    old, uploaded = stored_sets(benchmark), reference_sets(read)
    new = {name: texts for name, texts in uploaded.items() if texts not in old.values()}
    if not replace and (taken := new.keys() & old.keys()):
        raise InputError(
            f"There is already a reference set {min(taken)!r} with other text. To correct it, upload all the sets "
            "and choose to replace (--replace). To add a set, give it another name."
        )
    sets = uploaded if replace else old | new
    if sets == old:
        return Plan("These references are already stored. Nothing changes.", None, notes=read.notes)
    references = References(list(sets), [list(texts) for texts in zip(*sets.values(), strict=True)])
    sources = item_sources(benchmark)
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

    def change(name: str) -> str:
        if name not in old or name not in sets:
            return "added" if name in sets else "dropped"
        differing = sum(was != now for was, now in zip(old[name], sets[name], strict=True))
        return f"{counted(differing, 'text')} corrected" if differing else "kept"

    return Plan(
        f"Version {benchmark.current_references().number + 1} of the references, with {counted(len(sets), 'set')}. "
        "Systems are scored again, and ratings are kept.",
        store,
        ["Set", "Change", "First reference"],
        [[name, change(name), excerpt(texts[0])] for name, texts in (old | sets).items()],
        [*read.notes, *(effect.sentence for effect in effects)],
        [warning for warning in warnings if warning],
        needs_scoring=True,
    )


def _add_default_columns(benchmark: Benchmark, corpus: Corpus) -> None:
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
