"""A figure for each system, with its variance split by the source of chance: items or documents, and raters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.floats import ROUNDING, divide_or_nan
from metrics.stats.jackknife import Jackknife, t_quantile


class Source(NamedTuple):
    """One source of chance. A unit is an item, or a whole document."""

    # [system, any], such as one term for each unit or rater. Its product with its transpose is the covariance.
    influence: Floats
    # For each system, the degrees of freedom with which the source's variance is known.
    degrees_of_freedom: Floats

    @classmethod
    def absent(cls, systems: int, terms: int = 0) -> "Source":
        """A source that adds no variance."""
        return cls(np.zeros((systems, terms)), np.full(systems, np.inf))

    @property
    def variances(self) -> Floats:
        """What it adds to each system's variance."""
        return np.asarray((self.influence**2).sum(axis=1))

    @property
    def covariance(self) -> Floats:
        """What it adds to the [system, system] covariance."""
        return np.asarray(self.influence @ self.influence.T)


@dataclass
class Figures:
    """NaN marks a system with no figure, or in `influence` one whose variance is unknown."""

    values: Floats
    # How many items each system has.
    items: Ints
    units: Source
    # Some raters give higher ratings than others, whatever they rate.
    strictness: Source
    # Some raters like a system better than other raters do.
    taste: Source

    @classmethod
    def without_raters(cls, jackknife: Jackknife) -> "Figures":
        """Figures whose only source of chance is the items or documents."""
        absent = Source.absent(len(jackknife.values))
        return cls(
            jackknife.values, jackknife.items, Source(jackknife.influence, jackknife.degrees_of_freedom), absent, absent
        )

    @property
    def sources(self) -> list[Source]:
        """The three sources of chance, in the order that `pooled_df` takes."""
        return [self.units, self.strictness, self.taste]

    @cached_property
    def covariance(self) -> Floats:
        """[system, system], from all the sources."""
        return np.asarray(np.sum([source.covariance for source in self.sources], axis=0))

    @property
    def degrees_of_freedom(self) -> Floats:
        """The degrees of freedom of each system's whole variance."""
        variances = [source.variances for source in self.sources]
        return pooled_df(variances, [source.degrees_of_freedom for source in self.sources])

    def errors_of_differences(self) -> tuple[Floats, Floats]:
        """[system, system]: the standard error of each difference, and its degrees of freedom."""
        variances = [variances_of_differences(source.covariance) for source in self.sources]
        dfs = [np.minimum.outer(source.degrees_of_freedom, source.degrees_of_freedom) for source in self.sources]
        return np.sqrt(np.sum(variances, axis=0)), pooled_df(variances, dfs)

    def among(self, chosen: Flags) -> "Figures":
        """From figures of the chosen systems alone, to a row for every system."""

        def spread_out(array: Floats | Ints, filler: float) -> Floats:
            rows = np.full((len(chosen), *array.shape[1:]), filler)
            rows[chosen] = array
            return rows

        sources = [
            Source(spread_out(each.influence, np.nan), spread_out(each.degrees_of_freedom, 0.0))
            for each in self.sources
        ]
        figures = Figures(spread_out(self.values, np.nan), spread_out(self.items, 0).astype(int), *sources)
        # Taste has a term for each system.
        figures.taste = figures.taste._replace(influence=spread_out(figures.taste.influence.T, 0.0).T)
        return figures


def variances_of_differences(covariance: Floats) -> Floats:
    """[system, system]: the variance of each difference of two figures."""
    apart = np.add.outer(np.diag(covariance), np.diag(covariance))
    variances = apart - 2 * covariance
    # Rounding is no variation.
    return np.where(variances <= ROUNDING * apart, 0, variances)


def matrix_root(covariance: Floats) -> Floats:
    """The symmetric square root. Unlike Cholesky's, it does not depend on the order of the systems."""
    variances, directions = np.linalg.eigh(covariance)
    # A root would blow rounding error up.
    variances[variances < 1e-11 * max(variances.max(initial=0), 1e-3)] = 0
    return np.asarray(directions * np.sqrt(variances) @ directions.T)


def pooled_df(variances: Sequence[Floats], dfs: Sequence[Floats]) -> Floats:
    """The degrees of freedom of a sum of variances: those of the units, of strictness and of taste.

    Satterthwaite (1946) weighs each part's doubt by the square of its share. That is too bold for the strictness of
    three raters, which therefore counts by its share itself, as in Banerjee's (1961) rule.
    """
    total = np.sum(variances, axis=0)
    of_units, of_strictness, of_taste = (np.nan_to_num(divide_or_nan(part, total)) for part in variances)
    weights = [of_units**2, of_strictness, of_taste**2]
    doubts = [
        np.where(weight > 0, weight * doubt_of(degrees_of_freedom), 0)
        for weight, degrees_of_freedom in zip(weights, dfs, strict=True)
    ]
    pooled = df_of(np.sum(doubts, axis=0))
    # A few units can agree by luck. The other parts then prevail, but must not lend them their certainty.
    return np.where(total > variances[0], np.fmin(pooled, dfs[0]), dfs[0])


def doubt_of(degrees_of_freedom: Floats | float) -> Floats:
    """How much larger a variance must be taken for a 95% interval, as a share, since it is only estimated."""
    dfs, doubts = _doubt_table()
    return _interpolate_logs(degrees_of_freedom, dfs, doubts)


def df_of(doubt: Floats | float) -> Floats:
    """The inverse of `doubt_of`."""
    dfs, doubts = _doubt_table()
    return _interpolate_logs(doubt, doubts[::-1], dfs[::-1])


def _interpolate_logs(x: Floats | float, known_x: Floats, known_y: Floats) -> Floats:
    log_x = np.log(np.maximum(x, known_x[0]))
    return np.asarray(np.exp(np.interp(log_x, np.log(known_x), np.log(known_y))))


@cache
def _doubt_table() -> tuple[Floats, Floats]:
    dfs = np.geomspace(0.2, 1e7, 1000)
    return dfs, (t_quantile(dfs) / t_quantile(np.inf)) ** 2 - 1


def macro_average(slices: Sequence[Figures], units: Sequence[Ints]) -> Figures:
    """The mean over slices of one benchmark. `units` has each slice's, by their numbers in the whole benchmark.

    The slices number the raters alike, so that a rater or a document that several of them share counts as one.
    """
    return Figures(
        values=np.mean([figures.values for figures in slices], axis=0),
        items=np.sum([figures.items for figures in slices], axis=0),
        units=_mean_of_units([figures.units for figures in slices], units),
        strictness=_mean_of_raters([figures.strictness for figures in slices]),
        taste=_mean_of_raters([figures.taste for figures in slices]),
    )


def _mean_of_units(sources: Sequence[Source], units: Sequence[Ints]) -> Source:
    shared = np.zeros((len(sources[0].degrees_of_freedom), max(own.max() for own in units) + 1))
    # Terms past the units' are each slice's own.
    further = []
    for source, own in zip(sources, units, strict=True):
        shared[:, own] += source.influence[:, : len(own)]
        further.append(source.influence[:, len(own) :])
    variances = np.array([source.variances for source in sources])
    dfs = np.array([source.degrees_of_freedom for source in sources])
    welch = divide_or_nan(variances.sum(axis=0) ** 2, divide_or_nan(variances**2, dfs).sum(axis=0))
    degrees_of_freedom = np.where(variances.sum(axis=0) > 0, welch, dfs.sum(axis=0))
    distinct_units = len(np.unique(np.concatenate(units)))
    return Source(np.hstack([shared, *further]) / len(sources), np.minimum(degrees_of_freedom, distinct_units - 1))


def _mean_of_raters(sources: Sequence[Source]) -> Source:
    influence = np.zeros(max(source.influence.shape for source in sources))
    for source in sources:
        influence[:, : source.influence.shape[1]] += source.influence / len(sources)
    # More slices do not make more raters, so their degrees of freedom are averaged and not added.
    variances = np.array([source.variances for source in sources])
    doubts = variances * doubt_of(np.array([source.degrees_of_freedom for source in sources]))
    return Source(influence, df_of(divide_or_nan(doubts.sum(axis=0), variances.sum(axis=0))))
