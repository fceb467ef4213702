"""Creating a text benchmark from its items."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from evalhub.accounts.models import User
from evalhub.benchmarks.checks import reference_gaps, source_copy_warning
from evalhub.benchmarks.item_storage import store_items
from evalhub.benchmarks.members import add_first_owner
from evalhub.benchmarks.misalignment import assign_blame, find_reference_misfits
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.names import check_new_name
from evalhub.benchmarks.plans import PREVIEW_ROWS, Plan, excerpt
from evalhub.benchmarks.texts import reference_sets
from evalhub.common.wording import counted
from evalhub.kinds.text.add_references import store_references
from evalhub.kinds.text.named_sets import named_test_set
from evalhub.readers import NO_MAPPING, ColumnMapping, ItemMappings, Items, TextChoice, read_items
from evalhub.readers.item_documents import usual_document_field
from evalhub.readers.undecoded import settle_references
from evalhub.scoring.columns import store_column
from metrics.corpus import Corpus, CorpusFacts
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
    mapping: ColumnMapping | ItemMappings = NO_MAPPING,
) -> Plan:
    """From a table of items, from files of references and sources, or from a test set that sacrebleu names."""
    check_new_name(name)
    if test_set and (items or refs or sources):
        raise InputError("Give either a named test set or your own files, but not both.")
    with TemporaryDirectory() as folder:
        if test_set:
            sources, refs, own_language = named_test_set(test_set, Path(folder))
            language = language or own_language
            if task == "general":
                task = "translation"
        read = read_items(items, refs, sources, mapping=mapping)
    # A named test set stays as it was published.
    text_choice = TextChoice.KEEP if test_set else mapping.text
    read.notes += settle_references(read.references, read.ids, text_choice)
    language = language_code(language or read.language or "")
    corpus = Corpus(read.references.texts, sources=read.sources, keywords=read.keywords)
    facts = replace(corpus.facts, language=language or corpus.facts.language)
    defaults = default_metrics(facts, task)
    chosen = create_metrics(metrics or defaults, parse_settings(settings), facts)
    if not by_operator:
        for metric in chosen:
            check_allowed(metric.named_models())
    field_names = dict.fromkeys(name for fields in read.fields for name in fields)
    document_field = usual_document_field(list(field_names))

    gaps = reference_gaps(read.ids, corpus)
    set_misfits = find_reference_misfits(read.references.set_names, read.references.texts, read.sources)
    warnings = [gaps]
    for set_name, texts in reference_sets(read.references).items():
        warnings.append(source_copy_warning(set_name, [texts], read.sources))
    warnings += assign_blame([], set_misfits, read.ids).warnings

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
        add_first_owner(benchmark, owner)
        store_items(benchmark, read)
        store_references(benchmark, read.references, corpus, gaps, set_misfits)
        for metric in chosen:
            store_column(benchmark, metric.name, metric)
        return benchmark

    notes = [*read.notes, f"Metrics: {', '.join(metric.title for metric in chosen)}."]
    notes.append(_audience(public=public, hide_references=hide_references))
    if document_field:
        notes.append(f"Items with the same {document_field} are one document, and are resampled together.")
    if facts.language and not language:
        notes.append(f"The references' script implies the language {facts.language}, which chooses the tokenizer.")
    return Plan(
        summary=f"{name}: {counted(len(read.ids), 'item')} with {_references_in_words(read, facts)}.",
        store=store,
        header=["Id", "Source", "First reference"],
        rows=_preview_rows(read, corpus),
        notes=notes,
        warnings=[warning for warning in warnings if warning],
        needs_scoring=True,
    )


def _audience(*, public: bool, hide_references: bool) -> str:
    if not public:
        return "It is private."
    return "Anyone may read it, except its references." if hide_references else "Anyone may read it."


def _references_in_words(items: Items, facts: CorpusFacts) -> str:
    set_count = len(items.references.set_names)
    if facts.reference_count == 0:
        return "no references"
    # A negative count stands for one that differs between items.
    if facts.reference_count < 0:
        return f"up to {set_count} references each"
    return f"{counted(set_count, 'reference')} each"


def _preview_rows(items: Items, corpus: Corpus) -> list[list[str]]:
    rows = []
    for key, source, references in zip(items.ids[:PREVIEW_ROWS], items.sources, corpus.references, strict=False):
        first_reference = references[0] if references else ""
        rows.append([key, excerpt(source), excerpt(first_reference)])
    return rows
