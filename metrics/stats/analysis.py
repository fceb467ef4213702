"""From scores, ratings or preferences to what a leaderboard shows: figures, intervals and tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.bradley_terry import Answers, BradleyTerry
from metrics.stats.crossed import CrossedFit, RaterVariances
from metrics.stats.floats import divide_or_nan, present
from metrics.stats.intervals import Ends, apparent_ends, interval_bounds, score_bounds, unseen_margins
from metrics.stats.jackknife import Sample, t_quantile
from metrics.stats.observations import Observations, rater_shares
from metrics.stats.race import Estimates
from metrics.stats.ranking import largest_group
from metrics.stats.significance import PairedTests, paired_tests, t_test, tests_of_figures
from metrics.stats.step_down import Dependence
from metrics.stats.variance import Figures, Source, macro_average, variances_of_differences

# A system is not ranked on fewer items than this, unless that is at least half of what any system has.
FEWEST_ITEMS_TO_RANK = 10
# Two systems that share a smaller part of their items do not vary as the model of all items says.
_MOST_ITEMS = 0.9
# Rare events count in a test where their margin is more than this many standard errors.
_RARE_EVENTS_PREVAIL = 1
# An adjustment by less than this share of the largest figure is rounding error.
_LEAST_ADJUSTMENT = 1e-9


@dataclass
class Analysis:
    """Arrays have a row for each system, and NaN for what is missing or withheld."""

    plain: Figures
    # [end, system]: 95%.
    bounds: Floats
    # What the ranks rest on: the plain figures, adjusted where systems met different items or raters.
    adjusted: Figures
    adjusted_bounds: Floats
    pairs: PairedTests
    dependence: Dependence | None
    # Systems with too few items to be ranked.
    thin: Flags
    # Whether the intervals allow for the choice of raters.
    covers_raters: bool = False
    # [system, system]: the pairs that have no test, because nothing tells their raters' strictness from their quality.
    confounded: Flags | None = None
    # [system, rater]: each rater's share in a system's plain mean.
    shares_of_raters: Floats | None = None

    @property
    def ranked_values(self) -> Floats:
        """The adjusted figures, with NaN for the systems that have too few items."""
        return np.where(self.thin, np.nan, self.adjusted.values)

    @property
    def is_adjusted(self) -> bool:
        """Whether any ranked system's figure differs from its plain one."""
        shifts = np.abs(self.ranked_values - self.plain.values)
        return bool((shifts > _LEAST_ADJUSTMENT * np.nanmax(np.abs(self.plain.values), initial=0)).any())

    @property
    def variance_from_raters(self) -> Floats:
        """[system, system]: the part of each difference's variance that more items from the same raters would leave."""
        from_units = variances_of_differences(self.adjusted.units.covariance)
        return np.nan_to_num(1 - divide_or_nan(from_units, variances_of_differences(self.adjusted.covariance)))


def analyse_scores(sample: Sample, ends: Ends, values: Floats | None = None) -> Analysis:
    """The analysis of a metric's scores.

    Args:
        sample: The systems' statistics on each item.
        ends: The lowest and the highest score of the scale.
        values: The scores as stored, which may also be given for a whole system, with no items.

    Returns:
        Each system's figure and interval, and the test of each pair.

    Example:
        >>> scores = np.array([[60.0, 72, 65, 80, 58, 77, 69, 74], [55, 61, 60, 71, 50, 70, 66, 63]])
        >>> analysis = analyse_scores(Sample(scores[..., None]), ends=(0, 100))
        >>> analysis.plain.values.tolist(), bool(analysis.pairs.p_values[0, 1] < 0.05)
        ([69.375, 62.0], True)
    """
    values = sample.whole.values if values is None else values
    plain = replace(Figures.without_raters(sample.whole), values=values)
    bounds = score_bounds(sample, ends, values=values)
    pairs = _allowing_for_rare_events(paired_tests(sample), sample)
    # A score that was given for the whole system cannot be tested, but two of them still differ.
    stated = np.where(plain.items > 0, np.nan, values)
    differences = np.where(present(pairs.differences), pairs.differences, np.subtract.outer(stated, stated))

    adjusted = plain
    adjusted_bounds = bounds
    scored = sample.covered[present(sample.whole.values)]
    items_differ = (scored != scored[:1]).any()
    if items_differ:
        adjusted = _adjusted_for_items(sample, plain)
        adjusted_bounds = _bounds(adjusted, apparent_ends(sample.statistics, ends))
        adjusted_bounds = np.where(adjusted.values == values, bounds, adjusted_bounds)
    described = pairs.items >= _MOST_ITEMS * np.maximum.outer(plain.items, plain.items)
    dependence = _dependence(adjusted)._replace(described=described)
    return Analysis(
        plain=plain,
        bounds=bounds,
        adjusted=adjusted,
        adjusted_bounds=adjusted_bounds,
        pairs=pairs._replace(differences=differences),
        dependence=dependence,
        thin=_thin(plain.items),
    )


def _allowing_for_rare_events(pairs: PairedTests, sample: Sample) -> PairedTests:
    """Where what the items may have missed outweighs what they show, as near BLEU 1, it could also undo a lead."""
    margins = unseen_margins(sample)
    downwards, upwards = np.where(margins > _RARE_EVENTS_PREVAIL * sample.whole.errors, margins, 0)
    row_ahead = np.hypot.outer(downwards, upwards)
    doubts = np.where(pairs.differences > 0, row_ahead, row_ahead.T) / t_quantile(np.inf)
    errors = np.hypot(pairs.errors, doubts)
    widened = t_test(pairs.differences, errors, pairs.degrees_of_freedom)
    p_values = np.where(doubts > 0, np.fmax(pairs.p_values, widened), pairs.p_values)
    np.fill_diagonal(p_values, np.nan)
    return pairs._replace(errors=errors, p_values=p_values)


def _adjusted_for_items(sample: Sample, plain: Figures) -> Figures:
    """Each score, less how much easier its items are than all. So systems with the same items keep their order."""
    contributions = sample.pseudo_values()
    covered = present(contributions)
    linked = largest_group(covered, covered.sum(axis=1))
    stated = np.where(plain.items > 0, np.nan, plain.values)
    if not linked.any():
        return replace(plain, values=stated)
    fit = CrossedFit(Observations.of_scores(contributions[linked]), sample.units)
    adjusted = fit.adjusted.among(linked)
    has_all = covered.sum(axis=1) == len(fit.items)
    values = np.where(has_all, plain.values, adjusted.values)
    return replace(adjusted, values=np.where(linked, values, stated))


def analyse_ratings(
    sample: Sample,
    ratings: Observations,
    ends: Ends,
    values: Floats | None = None,
    documents: Ints | None = None,
    known: RaterVariances | None = None,
) -> Analysis:
    """The analysis of people's ratings, which allows for the raters' strictness and taste.

    Args:
        sample: Each system's mean rating on each item.
        ratings: The single ratings that those came from.
        ends: The lowest and the highest rating of the scale.
        values: The means as stored, if they are.
        documents: Each item's document. Give them if there are any, also where the sample goes by item.
        known: For a slice, which says too little about its raters: their variances from all the items.

    Returns:
        The plain and the adjusted means with their intervals, and the test of each pair.

    Example:
        >>> scores = np.array([[4.0, 5, 3, 4], [2, 4, 3, 1]])
        >>> ratings = Observations.of_scores(scores)._replace(rater=np.tile([0, 0, 1, 1], 2), rater_count=2)
        >>> analyse_ratings(Sample(scores[..., None]), ratings, ends=(1, 5)).adjusted.values.round(2).tolist()
        [4.0, 2.5]
    """
    values = sample.whole.values if values is None else values
    linked = largest_group(sample.covered, sample.whole.items)
    if not linked.any():
        unlinked = analyse_scores(sample, ends, values)
        return replace(unlinked, pairs=_without(unlinked.pairs, np.ones((len(values), len(values)), bool)))
    fit = CrossedFit(ratings.of_systems(linked), sample.units, documents, known)
    adjusted = fit.adjusted.among(linked)

    shares, unseen = rater_shares(ratings, sample.units[ratings.item], len(values))
    plain = replace(Figures.without_raters(sample.whole), values=values)
    plain.taste = fit.taste.source(np.diag(np.sqrt(fit.taste.variance * unseen)))
    plain.strictness = Source.absent(*shares.shape)
    if fit.strictness:
        unseen_part = np.nan_to_num(divide_or_nan(unseen, (shares**2).sum(axis=1)))
        plain.strictness = fit.strictness.source(np.sqrt(fit.strictness.variance * unseen_part)[:, None] * shares)

    confounded = np.zeros((len(values), len(values)), bool)
    if not fit.strictness:
        # Two systems are confounded where some rater moves them unequally, beyond rounding error.
        confounded[np.ix_(linked, linked)] = variances_of_differences(fit.exposure @ fit.exposure.T) > 1e-12
    ends = apparent_ends(sample.statistics, ends)
    return Analysis(
        plain=plain,
        bounds=_bounds(plain, ends),
        adjusted=adjusted,
        adjusted_bounds=_bounds(adjusted, ends),
        pairs=_without(tests_of_figures(adjusted, _shared_items(sample.covered)), confounded),
        dependence=_dependence(adjusted),
        thin=_thin(plain.items),
        covers_raters=bool(fit.strictness),
        shares_of_raters=shares,
        confounded=confounded,
    )


def rater_variances(ratings: Observations, covered: Flags) -> RaterVariances | None:
    """How far raters differ, to give to `analyse_ratings` as `known`. None where no systems are linked.

    `covered` tells for each [system, item] whether it was rated.
    """
    linked = largest_group(covered, covered.sum(axis=1))
    if not linked.any():
        return None
    fit = CrossedFit(ratings.of_systems(linked), np.arange(covered.shape[1]))
    return RaterVariances(fit.strictness, fit.taste)


def analyse_preferences(answers: Answers, covered: Flags, units: Ints) -> Analysis:
    """The analysis of preferences, by the win rates of a Bradley-Terry model.

    Args:
        answers: Every answer on a pair of outputs.
        covered: [system, item], whether it was compared.
        units: Each item's document, or else its own number.

    Returns:
        Each system's chance, in percent, of beating another, with its interval, and the test of each pair.

    Example:
        >>> from metrics.stats.bradley_terry import Comparisons
        >>> items, zeros = np.arange(4), np.zeros(4, int)
        >>> compared = Comparisons(items, first=zeros, second=zeros + 1, score=np.array([1.0, 1, 1, 0]))
        >>> answers = Answers(compared, rater=zeros, weight=np.ones(4))
        >>> analyse_preferences(answers, np.ones((2, 4), bool), items).plain.values.round().tolist()
        [70.0, 30.0]
    """
    fit = BradleyTerry(answers, len(covered))
    item_counts = covered.sum(axis=1)
    if not fit.linked.any():
        return analyse_scores(Sample(np.full((*covered.shape, 1), np.nan), documents=units), (0, 100))
    strengths = fit.strength_figures(units)
    sources = [Source(fit.rate_slopes @ source.influence, source.degrees_of_freedom) for source in strengths.sources]
    rates = Figures(fit.rates, strengths.items, *sources).among(fit.linked)
    rates.items = item_counts
    bounds = _bounds_of_percentages(rates)

    # The tests are on the strengths, whose errors are nearer to normal. Each is then told in points of the rates.
    on_strengths = tests_of_figures(strengths.among(fit.linked), _shared_items(covered))
    differences = np.subtract.outer(rates.values, rates.values)
    errors = np.abs(divide_or_nan(differences, on_strengths.differences)) * on_strengths.errors
    tied = (differences == 0) & present(on_strengths.errors)
    errors = np.where(tied, rates.errors_of_differences()[0], errors)
    pairs = on_strengths._replace(differences=differences, errors=errors)
    return Analysis(
        plain=rates,
        bounds=bounds,
        adjusted=rates,
        adjusted_bounds=bounds,
        pairs=pairs,
        dependence=_dependence(rates),
        thin=_thin(item_counts),
        covers_raters=len(np.unique(answers.rater)) > 1,
    )


def analyse_race(sample: Sample, estimates: Estimates, ends: Ends, values: Floats) -> Analysis:
    """The analysis of a race. Its ratings decided what was rated next, so only its own intervals and tests hold.

    Args:
        sample: Each system's mean rating on each item.
        estimates: From `race.adjusted_estimates`.
        ends: The lowest and the highest rating of the scale.
        values: The plain means, which are shown without an interval.
    """
    plain = replace(Figures.without_raters(sample.whole), values=values)
    plain.units = Source(plain.units.influence * np.nan, plain.units.degrees_of_freedom)
    unknown = np.full(estimates.p_values.shape, np.nan)
    p_values = np.where(np.eye(len(values), dtype=bool), np.nan, estimates.p_values)
    differences = np.subtract.outer(estimates.values, estimates.values)
    # An adjusted value can lie beyond the scale, and its interval must still hold it.
    low = np.minimum(np.maximum(estimates.bounds[0], ends[0]), estimates.values)
    high = np.maximum(np.minimum(estimates.bounds[1], ends[1]), estimates.values)
    return Analysis(
        plain=plain,
        bounds=np.full((2, len(values)), np.nan),
        adjusted=replace(plain, values=estimates.values),
        adjusted_bounds=np.stack([low, high]),
        pairs=PairedTests(differences, unknown, unknown, _shared_items(sample.covered), p_values),
        dependence=None,
        # A race gives a poor system few items on purpose.
        thin=np.zeros(len(values), bool),
        covers_raters=True,
    )


def analyse_macro_average(slices: Sequence[Analysis], units: Sequence[Ints], ends: Ends) -> Analysis:
    """The analysis of the mean over slices, for the systems that have a figure in every slice.

    Args:
        slices: Each slice's analysis.
        units: Each slice's items or documents, by their numbers in the whole benchmark.
        ends: The lowest and the highest score of the scale.

    Example:
        >>> slices = [np.array([[10.0, 20, 30]]), np.array([[50.0, 70]])]
        >>> analyses = [analyse_scores(Sample(scores[..., None]), (0, 100)) for scores in slices]
        >>> analyse_macro_average(analyses, [np.arange(3), np.arange(3, 5)], (0, 100)).plain.values.tolist()
        [40.0]
    """
    plain = macro_average([each.plain for each in slices], units)
    adjusted = macro_average([each.adjusted for each in slices], units)
    overlap = _overlap_of_raters(slices)[:, None]
    for figures in (plain, adjusted):
        figures.taste = figures.taste._replace(influence=overlap * figures.taste.influence)
    confounded = np.zeros((len(plain.values), len(plain.values)), bool)
    for each in slices:
        if each.confounded is not None:
            confounded |= each.confounded
    shared_items = np.nansum([each.pairs.items for each in slices], axis=0)
    return Analysis(
        plain=plain,
        bounds=_bounds(plain, ends),
        adjusted=adjusted,
        adjusted_bounds=_bounds(adjusted, ends),
        pairs=_without(tests_of_figures(adjusted, shared_items), confounded),
        dependence=_dependence(adjusted),
        thin=np.any([each.thin for each in slices], axis=0),
        covers_raters=all(each.covers_raters for each in slices),
        confounded=confounded,
    )


def _overlap_of_raters(slices: Sequence[Analysis]) -> Floats:
    """For each system: 1 if the same raters met it in every slice, and less as far as their tastes can cancel."""
    weighted = []
    for analysis in slices:
        shares = analysis.shares_of_raters
        if shares is None:
            return np.ones(len(analysis.plain.values))
        scales = np.sqrt(divide_or_nan(analysis.plain.taste.variances, (shares**2).sum(axis=1)))
        weighted.append(scales[:, None] * shares)
    together = np.linalg.norm(np.sum(weighted, axis=0), axis=1)
    apart = np.linalg.norm(weighted, axis=2).sum(axis=0)
    return np.nan_to_num(divide_or_nan(together, apart), nan=1)


def _bounds(figures: Figures, ends: Ends) -> Floats:
    """The units' margins, which can be skewed, widened by what the raters add."""
    units = figures.units
    whole = t_quantile(figures.degrees_of_freedom) ** 2 * np.sum(
        [source.variances for source in figures.sources], axis=0
    )
    of_raters = np.sqrt((whole - t_quantile(units.degrees_of_freedom) ** 2 * units.variances).clip(0))
    return interval_bounds(figures.values, units.influence, units.degrees_of_freedom, ends, further=of_raters)


def _bounds_of_percentages(figures: Figures) -> Floats:
    """Symmetric in the log-odds, so that they stay between 0 and 100."""
    from scipy.special import expit, logit

    shares = figures.values / 100
    errors = np.sqrt(np.diag(figures.covariance)) / 100 / (shares * (1 - shares))
    return np.asarray(100 * expit(logit(shares) + np.outer([-1, 1], errors * t_quantile(figures.degrees_of_freedom))))


def _dependence(figures: Figures) -> Dependence:
    units = int(np.nanmax(figures.units.degrees_of_freedom, initial=0) + 1)
    return Dependence(figures.covariance, units, np.ones(figures.covariance.shape, bool))


def _thin(item_counts: Ints) -> Flags:
    fewest = min(FEWEST_ITEMS_TO_RANK, item_counts.max(initial=0) / 2)
    return np.asarray((item_counts > 0) & (item_counts < fewest))


def _shared_items(covered: Flags) -> Floats:
    as_numbers = covered.astype(np.float32)
    return np.asarray(as_numbers @ as_numbers.T, float)


def _without(pairs: PairedTests, withheld: Flags) -> PairedTests:
    return pairs._replace(
        errors=np.where(withheld, np.nan, pairs.errors), p_values=np.where(withheld, np.nan, pairs.p_values)
    )
