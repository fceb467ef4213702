"""A verdict in sentences. They say nothing that is not in its record."""

from collections.abc import Sequence

from evalhub.common.figures import shown
from evalhub.common.wording import counted, in_words
from evalhub.reports.trust.verdict import (
    ENOUGH_POINTS,
    ROUNDING_ERROR,
    Basis,
    Contest,
    Figure,
    Lead,
    OtherLevel,
    Verdict,
)
from metrics.stats.meta import COEFFICIENTS
from metrics.stats.significance import LEVEL

TITLES = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "kendall": "Kendall",
    "accuracy": "Accuracy",
    "acc23": "acc23",
    "spa": "Soft accuracy",
}
_MOST_NAMED = 4


def sentences(verdict: Verdict) -> list[str]:
    """The verdict first, then what it stands beside, and last what would settle it."""
    lead = verdict.lead
    if lead is None:
        return [f"For {verdict.title}, no metric can be named: {verdict.reason}."]
    found = _recommendation(verdict, lead) if verdict.recommended else _refusal(verdict, lead)
    if verdict.ceiling is not None:
        found.append(f"Half of the raters reach {shown(verdict.ceiling, 2)} against the other half.")
    if verdict.level_was_asked and not verdict.basis.is_enough:
        found.append(f"This rests on only {_points(verdict.basis)}.")
    if verdict.unjudged:
        found.append(f"This level cannot judge {_some_of(verdict.unjudged)}.")
    by_level = [_disagreement(lead, other) for other in lead.other_levels]
    clauses = [clause for clause in by_level if clause]
    if clauses:
        found.append(f"The levels disagree: {'; '.join(clauses)}.")
    if advice := _what_would_settle_it(verdict, lead):
        found.append(advice)
    return found


def _points(basis: Basis) -> str:
    pooled = "compared pair" if basis.by_preference else "output"
    return counted(basis.points, pooled if basis.level == "pooled" else basis.level)


def _measured(figure: Figure, basis: Basis) -> str:
    over = "within" if basis.level == "item" else "over"
    return f"{TITLES[basis.statistic]} {shown(figure.value, 2)} {over} {_points(basis)}"


def _with_value(figure: Figure) -> str:
    return f"{figure.title} ({shown(figure.value, 2)})"


def _some_of(names: Sequence[str]) -> str:
    return in_words(names if len(names) <= _MOST_NAMED else [*names[:2], f"{len(names) - 2} others"])


def _recommendation(verdict: Verdict, lead: Lead) -> list[str]:
    start = (
        f"For {verdict.title}, {lead.figure.title} agrees best with people ({_measured(lead.figure, verdict.basis)})"
    )
    if verdict.beats_every_metric:
        start += ", significantly ahead of every other metric"
    elif lead.unbeaten_rivals:
        rivals = [contest.other.title for contest in lead.unbeaten_rivals]
        start += f", but its lead over {_some_of(rivals)} is not significant"
    beaten = [_with_value(lead.length.other)] if lead.length else []
    beaten.append(_with_value(lead.constant.other) if lead.constant else "a constant (0.00)")
    return [f"{start}.", f"It is significantly better than {in_words(beaten)}."]


def _refusal(verdict: Verdict, lead: Lead) -> list[str]:
    figure = lead.figure
    measured = _measured(figure, verdict.basis)
    if verdict.basis.statistic in COEFFICIENTS and figure.value <= 0:
        found = [f"For {verdict.title}, no metric agrees with people here: {figure.title} comes closest ({measured})."]
    else:
        why = ", as no level has the data for it" if verdict.lacks_data else ""
        found = [
            f"For {verdict.title}, no metric can be recommended{why}.",
            f"{figure.title} scores highest ({measured}).",
        ]
        if not lead.above_chance:
            found.append("Its agreement could be chance.")
    for contest in (lead.length, lead.constant):
        if contest:
            found.append(_against_baseline(lead, contest))
    return found


def _against_baseline(lead: Lead, contest: Contest) -> str:
    baseline = _with_value(contest.other)
    if lead.beats(contest):
        return f"It is significantly better than {baseline}."
    if lead.figure.value <= contest.other.value + ROUNDING_ERROR:
        return f"It does not beat {baseline}."
    if contest.p is not None and contest.threshold <= contest.p < LEVEL:
        return f"Its lead over {baseline} is not significant for the best of {len(lead.rivals) + 1} metrics."
    return f"Its lead over {baseline} is not significant."


def _disagreement(lead: Lead, other: OtherLevel) -> str:
    """Empty where the other level tells the same story."""
    claims = []
    own = lead.figure.title
    if round(other.leader.value, 2) > round(other.own.value, 2):
        figures = f"{shown(other.leader.value, 2)} against {shown(other.own.value, 2)}"
        claims.append(f"{other.leader.title} is ahead of {own} ({TITLES[other.basis.statistic]} {figures})")
    coefficient = TITLES[other.basis.statistic if other.basis.statistic in COEFFICIENTS else "kendall"]
    trend = f"{coefficient} {shown(other.trend.value, 2)}"
    # A wide interval on too few points is no disagreement.
    doubts = other.trend.value <= 0 or (other.basis.is_enough and not other.trend.above_chance)
    if lead.above_chance and doubts:
        claims.append(f"{own} shows no significant agreement ({trend})")
    elif not lead.above_chance and other.trend.above_chance:
        claims.append(f"{own} does agree with people ({trend})")
    if not claims:
        return ""
    few = "" if other.basis.is_enough else f", on only {_points(other.basis)}"
    return f"at {other.basis.level} level{few}, {' and '.join(claims)}"


def _what_would_settle_it(verdict: Verdict, lead: Lead) -> str:
    if lead.trend and lead.trend.high is not None and lead.trend.high < 0:
        return "Check whether lower ratings are the better ones."
    if verdict.lacks_data:
        return (
            f"A verdict needs {ENOUGH_POINTS['system']} judged systems, or else judgments and scores of single outputs "
            f"on {ENOUGH_POINTS['item']} items."
        )
    if verdict.recommended:
        return _size_needed(verdict, lead, lead.unbeaten_rivals[0]) if lead.unbeaten_rivals else ""
    baselines = lead.unbeaten_baselines
    trails = any(lead.figure.value <= contest.other.value + ROUNDING_ERROR for contest in baselines)
    if trails or lead.trend is None or lead.trend.value <= 0:
        return "Try another kind of metric, or keep to people's judgments."
    if baselines:
        return _size_needed(verdict, lead, max(baselines, key=lambda contest: (contest.p or 1) / contest.threshold))
    return f"More judged {verdict.unit}s would show whether {lead.figure.title} really agrees."


def _size_needed(verdict: Verdict, lead: Lead, contest: Contest) -> str:
    own = lead.figure.title
    other = contest.other.title
    if not contest.is_open or contest.won:
        return f"These judgments cannot put {own} ahead of {other}."
    needed = contest.units_needed
    if not needed:
        return f"The lead of {own} over {other} is too small for any practical number of judgments to confirm."
    return (
        f"If the lead of {own} over {other} is real, about {needed:,} judged {verdict.unit}s would show it, "
        f"where the test now has {contest.units:,}."
    )
