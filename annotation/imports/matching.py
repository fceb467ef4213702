"""What importing ratings and preferences share: from a file's names to stored things."""

from collections.abc import Iterable

from annotation.models import Campaign, Criterion, Pool, Rater, Scale
from annotation.results.pools import check_pool_name
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.texts import SystemFinder
from metrics.errors import InputError


class Matcher:
    def __init__(self, benchmark: Benchmark, file: str) -> None:
        self._file, self._finder = file, SystemFinder(benchmark)
        self._systems: dict[str, tuple[System, dict[tuple[int, int], int]]] = {}
        names = Criterion.objects.filter(pool__benchmark=benchmark).values_list("name", flat=True)
        self._spellings = {name.lower(): name for name in names}

    def output(self, line: int, name: str, position: int, sample: str | None) -> int:
        if name not in self._systems:
            system = self._finder.find(name, f"{self._file}, line {line}: ")
            stored = system.outputs.values_list("position", "sample", "pk")
            self._systems[name] = system, {(at, index): pk for at, index, pk in stored}
        system, outputs = self._systems[name]
        if not sample and len(system.samples) > 1:
            raise InputError(f"{self._file}, line {line}: {system.label} has several samples. Add a sample column.")
        index = 0 if not sample else system.samples.index(sample) if sample in system.samples else -1
        if (position, index) not in outputs:
            what = f"sample {sample!r}" if sample else "output"
            raise InputError(f"{self._file}, line {line}: {system.label} has no {what} for this item.")
        return outputs[position, index]

    def criterion(self, line: int, name: str) -> str:
        if "@" in name:
            raise InputError(f"{self._file}, line {line}: a criterion's name cannot hold @, which marks a pool.")
        return self._spellings.get(name.lower(), name)


def named_pool(benchmark: Benchmark, name: str, *, compares: bool) -> Pool:
    check_pool_name(name)
    if Campaign.objects.filter(pool__benchmark=benchmark, pool__name=name).exists():
        raise InputError(f"{name!r} is a campaign. Import into another pool (--pool); an owner can then merge them.")
    scales = Criterion.objects.filter(pool__benchmark=benchmark, pool__name=name).values_list("scale", flat=True)
    if any((scale == Scale.COMPARISONS) != compares for scale in scales):
        raise InputError(f"The pool {name} holds {'ratings' if compares else 'preferences'}. Choose another (--pool).")
    return benchmark.pools.filter(name=name).first() or Pool(benchmark=benchmark, name=name)


def store_raters(pool: Pool, names: Iterable[str]) -> dict[str, int]:
    """Store the pool and these raters, where they are new. Returns the keys of all its raters."""
    if not pool.pk:
        pool.save()
    Rater.objects.bulk_create([Rater(pool=pool, key=name) for name in sorted(names)], ignore_conflicts=True)
    return dict(pool.raters.values_list("key", "pk"))
