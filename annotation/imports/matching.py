"""What importing ratings and preferences share: from a file's names to stored things."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from django.db.models import F

from annotation.models import Campaign, Criterion, Pool, Rater, Scale
from annotation.results.columns import STANDARDISED_SUFFIX, criteria_with_ratings, name_columns
from annotation.results.pools import check_pool_name
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.texts import SystemFinder
from evalhub.common.controls import option_aside
from evalhub.common.wording import counted
from metrics.errors import InputError


class Matcher:
    """Finds what a file's rows name. A refusal gives the file and the line."""

    def __init__(self, benchmark: Benchmark, file: str, digests: Mapping[str, str]) -> None:
        """`digests` has the outputs that a name stands for, where the file says so."""
        self._file = file
        self._finder = SystemFinder(benchmark)
        self._digests = digests
        self.warnings: list[str] = []
        # By the file's name for it: a system, and its outputs' keys by their position and sample.
        self._systems: dict[str, tuple[System, dict[tuple[int, int], int]]] = {}
        names = Criterion.objects.filter(pool__benchmark=benchmark).values_list("name", flat=True)
        self._spellings = {name.lower(): name for name in names}
        contents = name_columns(criteria_with_ratings(benchmark)).values()
        self._standardised = {each.criteria[0].name + STANDARDISED_SUFFIX for each in contents if each.standardised}

    def output(self, line: int, name: str, position: int, sample: str | None) -> int:
        """The key of the output that a row is about. `name` is its system's."""
        if name not in self._systems:
            system = self._system(name, f"{self._file}, line {line}: ")
            stored = system.outputs.values_list("position", "sample", "pk")
            self._systems[name] = system, {(at, index): pk for at, index, pk in stored}
        system, outputs = self._systems[name]
        if not sample and len(system.samples) > 1:
            raise InputError(f"{self._file}, line {line}: {system.label} has several samples. Add a sample column.")
        index = _sample_index(system, sample)
        if index is None or (position, index) not in outputs:
            what = f"sample {sample!r}" if sample else "output"
            raise InputError(f"{self._file}, line {line}: {system.label} has no {what} for this item.")
        return outputs[position, index]

    def _system(self, name: str, where: str) -> System:
        if name not in self._digests:
            return self._finder.find(name, where)
        system = self._finder.with_outputs(name, self._digests[name], where)
        if name not in (system.name, f"{system.name}@v{system.version}"):
            self.warnings.append(f"The outputs that the file calls {name} are now {system.label}, which gets its rows.")
        return system

    def criterion(self, line: int, name: str) -> str:
        """The name as it is stored, whatever its case in the file."""
        if "@" in name:
            raise InputError(f"{self._file}, line {line}: a criterion's name cannot hold @, which marks a pool.")
        if name in self._standardised:
            raise InputError(
                f"{self._file}, line {line}: {name} is the name of a standardised column. Rename the criterion."
            )
        return self._spellings.get(name.lower(), name)


def _sample_index(system: System, sample: str | None) -> int | None:
    if not sample:
        return 0
    return system.samples.index(sample) if sample in system.samples else None


def second_copy_warning(name: str, stored: str, pool: Pool) -> str:
    """As when a file is imported again after its criterion was renamed."""
    return (
        f"The file's {name} is already stored as {stored}, in {pool.name}, and would become a second copy. "
        f"If they are the same criterion, call it {stored} in the file."
    )


def default_pool_name(file: Path) -> str:
    """The file's stem, which is the same for "pilot.csv" and "pilot.csv.gz"."""
    return Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem


def named_pool(benchmark: Benchmark, name: str, *, compares: bool) -> Pool:
    """The pool that a file goes into, which may not be stored yet. `compares` is true for preferences."""
    check_pool_name(name)
    if Campaign.objects.filter(pool__benchmark=benchmark, pool__name=name).exists():
        raise InputError(
            f"{name!r} is a campaign. Import into another pool{option_aside('--pool')}; an owner can then merge them."
        )
    scales = Criterion.objects.filter(pool__benchmark=benchmark, pool__name=name).values_list("scale", flat=True)
    if any((scale == Scale.COMPARISONS) != compares for scale in scales):
        held = "ratings" if compares else "preferences"
        raise InputError(f"The pool {name} holds {held}. Choose another{option_aside('--pool')}.")
    return benchmark.pools.filter(name=name).first() or Pool(benchmark=benchmark, name=name)


def store_raters(pool: Pool, names: Iterable[str]) -> dict[str, int]:
    """Store the pool and these raters, where they are new. Returns the keys of all its raters."""
    if not pool.pk:
        pool.save()
    raters = [Rater(pool=pool, key=name) for name in sorted(names, key=_arrival)]
    Rater.objects.bulk_create(raters, ignore_conflicts=True)
    return dict(pool.raters.values_list("key", "pk"))


def _arrival(name: str) -> tuple[int, str]:
    """An export's rater-2 comes before its rater-10, and so keeps that pseudonym."""
    pseudonym = re.fullmatch(r"rater-([0-9]+)", name)
    number = int(pseudonym[1]) if pseudonym else 0
    return number, name


def new_exclusions(pool: Pool, marked: Mapping[str, str]) -> dict[str, str]:
    """Of the raters that a file marks as excluded, with the reasons, those who are not yet. A file restores nobody."""
    stored = set(Rater.objects.filter(pool__in=[pool.pk], excluded=True).values_list("key", flat=True))
    return {rater: reason for rater, reason in marked.items() if rater not in stored}


def exclusion_notes(exclusions: Mapping[str, str]) -> list[str]:
    """For the preview."""
    if not exclusions:
        return []
    return [
        f"The file marks {counted(len(exclusions), 'rater')} as excluded. Their answers are kept, and count nowhere."
    ]


def store_exclusions(pool: Pool, exclusions: Mapping[str, str]) -> None:
    """Exclude these raters, who are given by their ids in the file, each with the reason."""
    for rater, reason in exclusions.items():
        pool.raters.filter(key=rater).update(excluded=True, exclusion_reason=reason)
    if exclusions:
        pool.criteria.update(revision=F("revision") + 1)
