"""How the stored systems stand to today's references: whether they line up, and which outputs copy them.

Outputs and reference versions never change, so what was found for a pair of them never goes stale. Uploads store it
while they have the texts in hand, and a reader computes whatever is missing.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from evalhub.benchmarks.copies import CopyFinder, is_much_alike
from evalhub.benchmarks.misalignment import (
    Misfit,
    Suspicions,
    Witness,
    assign_blame,
    find_misfit,
    find_reference_misfits,
)
from evalhub.benchmarks.models import Benchmark, Inspection, ReferenceInspection, ReferenceVersion, System
from evalhub.benchmarks.texts import item_sources, lazy_item_ids, load_corpus, load_runs, reference_texts
from metrics.batch import Run
from metrics.corpus import Corpus

SetMisfits = Mapping[str, Misfit | None]


def _lives_on_in(earlier: str, references: Sequence[str]) -> bool:
    return earlier in references or any(is_much_alike(earlier, reference) for reference in references)


class Inspector:
    """Checks systems against one version of the references, and does the work on those only once."""

    def __init__(self, corpus: Corpus, earlier: Iterable[ReferenceVersion]) -> None:
        """`earlier` has the versions of the references that came before those of the corpus."""
        self._corpus = corpus
        self._earlier = earlier

    @cached_property
    def _earlier_copy_finder(self) -> CopyFinder:
        """Of the earlier references that were only corrected. One that was replaced outright gives nothing away."""
        originals: list[tuple[str, ...]] = [()] * len(self._corpus)
        for version in self._earlier:
            for position, texts in enumerate(reference_texts(version.benchmark, version)):
                current = self._corpus.references[position]
                corrected = [text for text in texts if _lives_on_in(text, current)]
                originals[position] = tuple({*originals[position], *corrected})
        return CopyFinder(originals)

    @cached_property
    def _copy_finder(self) -> CopyFinder:
        return CopyFinder(self._corpus.references)

    def inspect(self, system: System, samples: Collection[Run] | None = None) -> Inspection:
        """Not yet stored. By default it loads the system's outputs."""
        if samples is None:
            samples = load_runs(system, len(self._corpus))
        misfit = find_misfit(samples, self._corpus.references, self._corpus.sources)
        return Inspection.of(system, misfit, self._copy_finder.find(samples), self._earlier_copy_finder.find(samples))


def inspections_of(benchmark: Benchmark, systems: Sequence[System]) -> list[Inspection]:
    """One for each system, against today's references. Those that are missing are computed and stored."""
    version = benchmark.current_references()
    stored = {each.system_id: each for each in version.inspections.filter(system__in=systems)}
    if missing := [system for system in systems if system.pk not in stored]:
        inspector = Inspector(load_corpus(benchmark, version=version), version.predecessors())
        for system in missing:
            stored[system.pk] = inspector.inspect(system)
            stored[system.pk].version = version
        Inspection.objects.bulk_create([stored[system.pk] for system in missing], ignore_conflicts=True)
    for system in systems:
        stored[system.pk].system = system
    return [stored[system.pk] for system in systems]


def set_misfits_of(benchmark: Benchmark) -> SetMisfits:
    """How today's reference sets line up with the sources and each other, by the set's name."""
    version = benchmark.current_references()
    inspection = ReferenceInspection.objects.filter(version=version).first()
    if not inspection:
        texts = reference_texts(benchmark, version)
        misfits = find_reference_misfits(version.set_names, texts, item_sources(benchmark))
        inspection = ReferenceInspection(version=version, misfits=misfits)
        ReferenceInspection.objects.bulk_create([inspection], ignore_conflicts=True)
    return {name: Misfit(*misfit) if misfit else None for name, misfit in inspection.misfits.items()}


def suspicions_among(benchmark: Benchmark, inspections: Sequence[Inspection], sets: SetMisfits) -> Suspicions:
    """The systems and the sets need not be stored yet."""
    generated = set(benchmark.runs.filter(system__isnull=False).values_list("system", flat=True))
    witnesses = [
        Witness(each.system.label, each.found_misfit, each.system.digest, each.system.pk in generated)
        for each in inspections
        # A copy of the references fits them wherever they stand.
        if not each.nearly_all_copied
    ]
    return assign_blame(witnesses, sets, lazy_item_ids(benchmark))


def suspicions_of(benchmark: Benchmark) -> Suspicions:
    """For members only, since they tell how texts fit the references."""
    systems = list(benchmark.systems.filter(withdrawn=False))
    return suspicions_among(benchmark, inspections_of(benchmark, systems), set_misfits_of(benchmark))


def reference_copy_warning(inspection: Inspection) -> str:
    """For a system that is the references under another name. It is empty for any other."""
    if not inspection.nearly_all_copied:
        return ""
    return f"All or nearly all the texts of {inspection.system.label} are references, and are hidden when those are."
