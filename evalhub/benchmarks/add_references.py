import json
from collections.abc import Sequence
from pathlib import Path

from evalhub.benchmarks.checks import copy_warning, reference_gaps, shift_warning
from evalhub.benchmarks.models import Benchmark, ItemReferences, ReferenceVersion
from evalhub.benchmarks.plans import Plan, excerpt
from evalhub.benchmarks.readers import References, SystemOutputs, read_references
from evalhub.benchmarks.texts import item_ids, item_sources, load_corpus, reference_texts
from evalhub.bulk import insert_rows
from evalhub.scoring.columns import store_column
from evalhub.wording import counted
from metrics.corpus import Corpus
from metrics.errors import InputError
from metrics.registry import create_metrics, default_metrics


def reference_sets(references: References) -> dict[str, list[str]]:
    return {name: [texts[index] for texts in references.texts] for index, name in enumerate(references.set_names)}


def stored_sets(benchmark: Benchmark) -> dict[str, list[str]]:
    return reference_sets(References(benchmark.current_references().set_names, reference_texts(benchmark)))


def plan_references(benchmark: Benchmark, files: Sequence[Path], *, replace: bool = False) -> Plan:
    """Add reference sets; or, with `replace`, make these the only ones."""
    ids = item_ids(benchmark)
    read = read_references(files, ids, item_sources(benchmark))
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
    corpus, before = Corpus(references.texts), load_corpus(benchmark)
    if not corpus.facts.reference_count:
        raise InputError("Every one of these references is empty.")
    gaps = reference_gaps(ids, corpus)
    texts_of = [SystemOutputs(name, "its file", {"": [*texts]}) for name, texts in new.items()]
    doubts = [doubt for set_ in texts_of for doubt in (shift_warning(set_, ids, before), copy_warning(set_, before))]

    def store() -> Benchmark:
        store_references(benchmark, references, corpus, gaps)
        if not before.facts.reference_count:
            facts, taken = benchmark.facts(), set(benchmark.columns.values_list("name", flat=True))
            for metric in create_metrics(default_metrics(facts, benchmark.task), {}, facts):
                if metric.name not in taken:
                    store_column(benchmark, metric.name, metric)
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
        read.notes,
        [warning for warning in (gaps, *doubts) if warning],
    )


def store_references(benchmark: Benchmark, references: References, corpus: Corpus, gaps: str) -> None:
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
