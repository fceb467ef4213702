"""Notice texts that do not line up with their items, and work out which file is to blame. It needs no database."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evalhub.common.wording import counted, listed
from metrics.batch import Run
from metrics.corpus import Corpus
from metrics.shifts import find_shift, fits_no_item


class Misfit(NamedTuple):
    """From about position `start`, each text fits the item `offset` places on. With an offset of 0, they fit none."""

    start: int
    offset: int
    # The sources show the same shift, so the references cannot be its cause.
    against_sources: bool


class Witness(NamedTuple):
    """A system or a further reference set, as it fits the first references."""

    name: str
    misfit: Misfit | None
    # Equal for equal texts, which are no independent evidence.
    digest: str
    # A generator writes each output for its own item.
    generated: bool = False


@dataclass
class Suspicions:
    """Warnings, each a whole sentence or two."""

    references: list[str] = field(default_factory=list)
    # By the system's name.
    systems: dict[str, str] = field(default_factory=dict)

    @property
    def warnings(self) -> list[str]:
        """All of them, with those on the references first."""
        return [*self.references, *self.systems.values()]


def find_misfit(samples: Iterable[Run], references: Sequence[Sequence[str]], sources: Sequence[str]) -> Misfit | None:
    """Of the first of a system's samples that does not line up with the items, if any."""
    for texts in samples:
        if shift := find_shift(texts, references, sources):
            no_references = [()] * len(texts)
            by_sources = find_shift(texts, no_references, sources)
            sources_agree = by_sources is not None and by_sources.offset == shift.offset
            return Misfit(shift.start, shift.offset, against_sources=sources_agree)
        if fits_no_item(texts, references):
            return Misfit(0, 0, against_sources=False)
    return None


def find_reference_misfits(
    set_names: Sequence[str], texts: Sequence[Sequence[str]], sources: Sequence[str]
) -> dict[str, Misfit | None]:
    """The first set against the sources, and each other set against the first. `texts` is [item][set]."""
    misfits: dict[str, Misfit | None] = {}
    yardstick: Sequence[Sequence[str]] = [()] * len(texts)
    for index, name in enumerate(set_names):
        own = [row[index] for row in texts]
        misfits[name] = find_misfit([own], yardstick, sources)
        if index == 0 and len(set_names) > 1:
            yardstick = Corpus(own).references
    return misfits


def assign_blame(
    systems: Sequence[Witness], reference_sets: Mapping[str, Misfit | None], ids: Sequence[str]
) -> Suspicions:
    """Where the witnesses miss the first references in the same way, it is the references that are suspected."""
    sets = [Witness(name, misfit, digest=name) for name, misfit in reference_sets.items()]
    further_sets = sets[1:]
    accusers = _accusers(sets[0], [*systems, *further_sets]) if sets else []

    suspicions = Suspicions()
    if accusers:
        suspicions.references.append(_accusation(sets[0].name, accusers, ids))
    elif sets and sets[0].misfit:
        shift = _shift_in_words(sets[0].misfit, ids)
        suspicions.references.append(
            f"The references {sets[0].name} and the sources look shifted: {shift}. Look for a lost or extra line."
        )
    for each in further_sets:
        if each.misfit and each not in accusers:
            suspicions.references.append(_warning(f"The reference set {each.name}", each.name, each.misfit, ids))
    for each in systems:
        if each.misfit and each not in accusers and not each.generated:
            suspicions.systems[each.name] = _warning(each.name, each.name, each.misfit, ids)
    return suspicions


def _accusers(first_set: Witness, witnesses: Sequence[Witness]) -> list[Witness]:
    """Those whose misfit is better explained by a fault in the first reference set."""
    by_offset: dict[int, list[Witness]] = {}
    for each in witnesses:
        if each.misfit and not each.misfit.against_sources:
            by_offset.setdefault(each.misfit.offset, []).append(each)
    fitting = _distinct(each for each in witnesses if not each.misfit)

    # The largest group first.
    for offset in sorted(by_offset, key=lambda offset: (-_distinct(by_offset[offset]), offset)):
        group = by_offset[offset]
        outvoted = _distinct(group) > max(fitting, 1)
        sources_agree = first_set.misfit is not None and first_set.misfit.offset == -offset
        generator_agrees = offset != 0 and any(each.generated for each in group)
        # Open-ended generation need not resemble any reference.
        only_generators = offset == 0 and all(each.generated for each in group)
        if (outvoted or sources_agree or generator_agrees) and not only_generators:
            return group
    return []


def _distinct(witnesses: Iterable[Witness]) -> int:
    return len({each.digest for each in witnesses})


def _shift_in_words(misfit: Misfit, ids: Sequence[str]) -> str:
    direction = "later" if misfit.offset > 0 else "earlier"
    distance = counted(abs(misfit.offset), "place")
    return f"from about item {ids[misfit.start]}, each text fits the item {distance} {direction} better than its own"


def _accusation(set_name: str, accusers: Sequence[Witness], ids: Sequence[str]) -> str:
    names = listed(sorted(each.name for each in accusers))
    misfits = sorted(each.misfit for each in accusers if each.misfit)
    middle = misfits[(len(misfits) - 1) // 2]
    if not middle.offset:
        return (
            f"The references {set_name} fit the texts of {names} no better than other items' do. "
            "Check that they are for these items, and in their order."
        )
    return (
        f"The references {set_name} look shifted: in {names}, {_shift_in_words(middle, ids)}. "
        "Look for a lost or extra line in the references."
    )


def _warning(subject: str, name: str, misfit: Misfit, ids: Sequence[str]) -> str:
    if not misfit.offset:
        return (
            f"The texts of {name} fit their own items no better than any others. "
            "Check that its file is for these items, and in their order."
        )
    places = "its file" if misfit.against_sources else "its file, or else in the references"
    return f"{subject} looks shifted: {_shift_in_words(misfit, ids)}. Look for a lost or extra line in {places}."
