import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from evalhub.accounts.models import Membership, Role, User
from evalhub.benchmarks.checks import reference_gaps, source_copy_warning
from evalhub.benchmarks.misalignment import assign_blame, find_reference_misfits
from evalhub.benchmarks.models import Benchmark, Item
from evalhub.benchmarks.names import check_new_name
from evalhub.benchmarks.plans import PREVIEW_ROWS, Plan, excerpt
from evalhub.benchmarks.texts import reference_sets
from evalhub.common.bulk import insert_rows
from evalhub.common.wording import counted
from evalhub.kinds.text.add_references import store_references
from evalhub.kinds.text.named_sets import named_test_set
from evalhub.readers import Items, read_items
from evalhub.readers.item_documents import usual_document_field
from evalhub.scoring.columns import store_column
from metrics.corpus import Corpus
from metrics.errors import InputError
from metrics.language import language_code
from metrics.model_policy import check_allowed
from metrics.registry import create_metrics, default_metrics, parse_settings


def plan_text_benchmark(
    name: str,
    *,
    items: Path | None = None,
    refs: Sequence[Path] = (),
    sources: Path | None = None,
    test_set: str = "",
    language: str = "",
    task: str = "general",
    metrics: Sequence[str] = (),
    settings: Sequence[str] = (),
    description: str = "",
    public: bool = False,
    hide_references: bool = False,
    owner: User | None = None,
    by_operator: bool = False,
) -> Plan:
    """From a table of items, from files of references and sources, or from a test set that sacrebleu names."""
    check_new_name(name)
    if test_set and (items or refs or sources):
        raise InputError("Give either a named test set or your own files, but not both.")
    with TemporaryDirectory() as folder:
        if test_set:
            sources, refs, own_language = named_test_set(test_set, Path(folder))
            language, task = language or own_language, "translation" if task == "general" else task
        read = read_items(items, refs, sources)
    language = language_code(language or read.language or "")
    corpus = Corpus(read.references.texts, sources=read.sources, keywords=read.keywords)
    facts = replace(corpus.facts, language=language or corpus.facts.language)
    defaults = default_metrics(facts, task)
    chosen = create_metrics(metrics or defaults, parse_settings(settings), facts)
    for metric in () if by_operator else chosen:
        check_allowed(metric.named_models())
    gaps = reference_gaps(read.ids, corpus)
    fields = dict.fromkeys(key for row in read.fields for key in row)
    document_field = usual_document_field(list(fields))
    copies = [source_copy_warning(key, [texts], read.sources) for key, texts in reference_sets(read.references).items()]
    set_misfits = find_reference_misfits(read.references.set_names, read.references.texts, read.sources)
    shifts = assign_blame([], set_misfits, read.ids).warnings

    def store() -> Benchmark:
        benchmark = Benchmark.objects.create(
            name=name,
            description=description,
            task=task,
            language=language,
            public=public,
            hide_references=hide_references,
            document_field=document_field,
            item_count=len(read.ids),
            has_keywords=facts.has_keywords,
            has_sources=facts.has_sources,
        )
        if owner:
            Membership.objects.create(benchmark=benchmark, user=owner, role=Role.OWNER)
        _store_items(benchmark, read)
        store_references(benchmark, read.references, corpus, gaps, set_misfits)
        for metric in chosen:
            store_column(benchmark, metric.name, metric)
        return benchmark

    sets = len(read.references.set_names)
    references = f"up to {sets} references each" if facts.reference_count < 0 else f"{counted(sets, 'reference')} each"
    notes = [*read.notes, f"Metrics: {', '.join(metric.title for metric in chosen)}."]
    audience = (
        "Anyone may read it" + (", except its references" if hide_references else "") if public else "It is private"
    )
    notes.append(f"{audience}.")
    if document_field:
        notes.append(f"Items with the same {document_field} are one document, and are resampled together.")
    if facts.language and not language:
        notes.append(f"The references' script implies the language {facts.language}, which chooses the tokenizer.")
    return Plan(
        f"{name}: {counted(len(read.ids), 'item')} with {references if facts.reference_count else 'no references'}.",
        store,
        ["Id", "Source", "First reference"],
        [
            [key, excerpt(source), excerpt(texts[0] if texts else "")]
            for key, source, texts in zip(read.ids[:PREVIEW_ROWS], read.sources, corpus.references, strict=False)
        ],
        notes,
        [warning for warning in (gaps, *copies, *shifts) if warning],
        needs_scoring=True,
    )


def _store_items(benchmark: Benchmark, items: Items) -> None:
    rows = enumerate(zip(items.ids, items.sources, items.keywords, items.fields, strict=True))
    insert_rows(
        Item,
        ["benchmark_id", "position", "key", "source", "keywords", "fields"],
        (
            (benchmark.pk, position, key, source, json.dumps(keywords), json.dumps(fields))
            for position, (key, source, keywords, fields) in rows
        ),
    )
