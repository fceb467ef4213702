"""A paragraph for a paper's methods section, from what really happened in a campaign."""

from collections.abc import Iterator, Sequence
from statistics import median

from annotation.campaigns.lifecycle import counted_answers, progress_of
from annotation.campaigns.schedule import depths_of
from annotation.campaigns.tutorial import tutorial_of
from annotation.design import CONTEXT_NAMES, Design
from annotation.models import Assignment, Campaign, Kind, State
from annotation.results.agreement import AgreementResult, agreements, figure_of
from annotation.results.judgments import NO_RATER, load_preferences, load_ratings
from annotation.results.raters import RaterRecord
from evalhub.benchmarks.models import System
from evalhub.common.wording import counted, in_words
from metrics.rubrics import Rubric

_PLATFORMS = {"link": "a shared link", "prolific": "Prolific", "mturk": "Amazon Mechanical Turk"}
_CHECKS = {Kind.GOLD: "gold items", Kind.DEGRADED: "degraded outputs", Kind.REPEAT: "repeats"}


def methods_paragraph(campaign: Campaign, raters: Sequence[RaterRecord]) -> str:
    """`raters` are the records of the campaign's pool."""
    sentences = []
    if campaign.state != State.CLOSED:
        sentences.append("(The campaign is still open, so these figures will change.)")
    systems = _rated_systems(campaign)
    sentences += _on_design(campaign, systems)
    sentences += _on_answers(campaign)
    sentences += _on_scores(campaign, systems)
    sentences += _on_raters(campaign, raters)
    sentences += _on_agreement(campaign)
    return " ".join(sentences)


def _rated_systems(campaign: Campaign) -> list[System]:
    criteria = list(campaign.pool.criteria.all())
    if campaign.design.rating_protocol.compares:
        preferences = load_preferences(criteria)
        asked = preferences.rater != NO_RATER
        rated = {*preferences.first_system[asked].tolist(), *preferences.second_system[asked].tolist()}
    else:
        rated = set(load_ratings(criteria).system.tolist())
    return list(campaign.systems.filter(pk__in=rated))


def _on_design(campaign: Campaign, systems: list[System]) -> Iterator[str]:
    design = campaign.design
    protocol = design.rating_protocol
    references = sum(system.is_reference for system in systems)
    evaluated = counted(len(systems) - references, "system")
    if references:
        evaluated += " and the human reference"
    items = counted_answers(campaign).exclude(screen=None).values("screen__position").distinct().count()
    yield f"We evaluated {evaluated} on {counted(items, 'item')} drawn at random from {campaign.pool.benchmark.name}."

    criteria = in_words([_describe_criterion(design, rubric) for rubric in design.rubrics])
    if design.one_at_a_time:
        criteria += ", one criterion after another"
    yield f"Raters {protocol.method}, for {criteria}."
    yield f"Systems were not named, order and position were random, and identical outputs {protocol.identical_outputs}."


def _describe_criterion(design: Design, rubric: Rubric) -> str:
    details = []
    if scale := design.rating_protocol.describe_scale(rubric):
        details.append(scale)
    if rubric.context:
        details.append(f"shown with {in_words([CONTEXT_NAMES[part] for part in rubric.context])}")
    return _with_details(_spoken(rubric.name), details)


def _spoken(criterion: str) -> str:
    return criterion.replace("_", " ")


def _with_details(text: str, details: Sequence[str]) -> str:
    return f"{text} ({'; '.join(details)})" if details else text


def _on_answers(campaign: Campaign) -> Iterator[str]:
    answered = counted_answers(campaign)
    work = answered.exclude(screen=None)
    screens = work.values("screen").distinct().count()
    yield (
        f"We collected {counted(work.count(), 'answer')} to {counted(screens, 'screen')}, "
        f"and planned {counted(campaign.design.raters_per_output, 'rater')} for each."
    )
    if checks := answered.filter(screen=None).count():
        yield f"Raters also answered {counted(checks, 'check')}, apart from the scores."
    progress = progress_of(campaign)
    if progress.finished < progress.wanted and not campaign.design.is_race:
        yield f"Of the {progress.wanted:,} answers planned, {progress.wanted - progress.finished:,} were not given."


def _on_scores(campaign: Campaign, systems: list[System]) -> Iterator[str]:
    design = campaign.design
    if any(len(system.samples) > 1 for system in systems):
        which = "one was drawn for each item" if design.draws_one_sample else "each was rated"
        yield f"Of a system's samples, {which}."
    if design.rating_protocol.score_explanation:
        yield design.rating_protocol.score_explanation
    if design.is_race:
        depths = depths_of(campaign.schedule).values()
        guide = f", guided also by {design.covariate}" if design.covariate else ""
        yield (
            f"Ratings went in rounds to the systems that could still be best{guide}, so that systems were given from "
            f"{min(depths)} to {max(depths)} items. "
            "Means come from a mixed model with items and raters, shrunk by empirical Bayes, and intervals are 95% "
            "confidence sequences."
        )


def _on_raters(campaign: Campaign, raters: Sequence[RaterRecord]) -> Iterator[str]:
    active = [rater for rater in raters if rater.answers]
    retained = [rater for rater in active if not rater.excluded]
    yield _on_taking_part(campaign.design, len(active))
    yield _on_exclusions(campaign, [rater for rater in active if rater.excluded])

    passes = []
    for kind, title in _CHECKS.items():
        if tallies := [rater.checks[kind] for rater in retained if kind in rater.checks]:
            total_passed = sum(passed for passed, _ in tallies)
            total_given = sum(given for _, given in tallies)
            passes.append(f"{total_passed:,} of {total_given:,} {title}")
    if passes:
        yield f"The retained raters passed {in_words(passes)}."
    if times := [rater.median_seconds for rater in retained if rater.median_seconds is not None]:
        yield f"The median rater took {median(times):.1f} seconds a screen."


def _on_taking_part(design: Design, rater_count: int) -> str:
    steps = []
    if design.consent:
        steps.append("gave consent")
    if tutorial_of(design):
        steps.append("went through a tutorial with feedback")
    took_part = f"{counted(rater_count, 'rater')} took part through {_PLATFORMS[design.platform]}"
    return f"{took_part}, and first {in_words(steps)}." if steps else f"{took_part}."


def _on_exclusions(campaign: Campaign, excluded: list[RaterRecord]) -> str:
    if not excluded:
        return "No rater was excluded."
    reasons = sorted({rater.reason for rater in excluded if rater.reason})
    lost = Assignment.objects.filter(
        rater__pool=campaign.pool_id, rater__excluded=True, screen__isnull=False, finished__isnull=False
    )
    who = _with_details(counted(len(excluded), "rater"), reasons)
    return f"We excluded {who}, with {counted(lost.count(), 'answer')}."


def _on_agreement(campaign: Campaign) -> Iterator[str]:
    protocol = campaign.design.rating_protocol
    criteria = list(campaign.pool.criteria.all())
    results = agreements(campaign.pool.benchmark, [[criterion] for criterion in criteria])
    if not any(result["n"] for result in results):
        yield "No screen had two raters, so agreement was not measured."
        return
    named_results = [(_spoken(criterion.name), result) for criterion, result in zip(criteria, results, strict=True)]
    alphas = [_describe_alpha(name, result, protocol.agreement_level) for name, result in named_results]
    orders = ", with each pair of outputs counted in both orders," if protocol.compares else ""
    yield f"Krippendorff's {protocol.agreement_level} alpha{orders} was {in_words(alphas)}."
    for name, result in named_results:
        if result["explanation"]:
            yield f"On {name}: {result['explanation']}"


def _describe_alpha(criterion: str, result: AgreementResult, level: str) -> str:
    alpha = figure_of(result, f"alpha_{level}")
    details = []
    if interval := result["intervals"].get(f"alpha_{level}"):
        details.append(f"95% CI {interval[0]:z.2f} to {interval[1]:z.2f}")
    elif alpha is None and result["reason"]:
        details.append(result["reason"])
    if result["raw_agreement"] is not None:
        details.append(f"raw agreement {result['raw_agreement']:.0%}")
    value = "undefined" if alpha is None else f"{alpha:z.2f}"
    return _with_details(f"{value} for {criterion}", details)
