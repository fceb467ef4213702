"""A paragraph for a paper's methods section, from what really happened in a campaign."""

from collections.abc import Sequence
from statistics import median

from annotation.campaigns.design import CONTEXT_NAMES, Design
from annotation.campaigns.lifecycle import progress_of
from annotation.campaigns.schedule import depths_of
from annotation.models import Assignment, Campaign, State
from annotation.rating.tutorial import tutorial_of
from annotation.results.agreement import agreements
from annotation.results.judgments import load_preferences, load_ratings
from annotation.results.raters import RaterRecord
from evalhub.benchmarks.models import System
from evalhub.common.wording import counted, in_words
from metrics.rubrics import Rubric

_PLATFORMS = {"link": "a shared link", "prolific": "Prolific", "mturk": "Amazon Mechanical Turk"}
_CHECKS = {"gold": "gold items", "degraded": "degraded outputs", "repeat": "repeats"}


def methods_paragraph(campaign: Campaign, raters: Sequence[RaterRecord]) -> str:
    parts = [*_protocol(campaign), *_raters(campaign, raters), *_agreement(campaign)]
    return " ".join(
        ["(The campaign is still open, so these figures will change.)"] * (campaign.state != State.CLOSED) + parts
    )


def _protocol(campaign: Campaign) -> list[str]:
    design, systems, progress = campaign.design, _rated_systems(campaign), progress_of(campaign)
    answered = Assignment.objects.filter(rater__pool=campaign.pool_id, rater__excluded=False, finished__isnull=False)
    work = answered.exclude(task=None)
    items, screens = (work.values(field).distinct().count() for field in ("task__position", "task"))
    references = sum(system.is_reference for system in systems)
    evaluated = counted(len(systems) - references, "system") + " and the human reference" * bool(references)
    criteria = in_words([_criterion(design, rubric) for rubric in design.rubrics])
    sentences = [
        f"We evaluated {evaluated} on {counted(items, 'item')} drawn at random from {campaign.pool.benchmark.name}.",
        f"Raters {design.asking.method}, for {criteria}{', one criterion after another' * design.one_at_a_time}.",
        "Systems were not named, order and position were random, and identical outputs "
        + ("on a screen were shown once, and tied." if design.asking.compares else "were rated once."),
        f"We collected {counted(work.count(), 'answer')} to {counted(screens, 'screen')}, "
        f"and planned {counted(design.raters_per_output, 'rater')} for each.",
    ]
    if checks := answered.filter(task=None).count():
        sentences.append(f"Raters also answered {counted(checks, 'check')}, apart from the scores.")
    if progress.finished < progress.wanted and design.goal == "compare":
        sentences.append(
            f"Of the {progress.wanted:,} answers planned, {progress.wanted - progress.finished:,} were not given."
        )
    if any(len(system.samples) > 1 for system in systems):
        drawn = design.asking.compares or design.goal == "find-best"
        sentences.append(f"Of a system's samples, {'one was drawn for each item' if drawn else 'each was rated'}.")
    if design.asking.compares:
        sentences.append("Scores are win rates from a Bradley-Terry model, with a tie as half a win.")
    if design.goal == "find-best":
        depths = depths_of(campaign.schedule).values()
        guide = f", guided also by {design.covariate}" if design.covariate else ""
        sentences.append(
            f"Ratings went in rounds to the systems that could still be best{guide}, so that systems were given from "
            f"{min(depths)} to {max(depths)} items. "
            "Means come from a mixed model with items and raters, shrunk by empirical Bayes, and intervals are 95% "
            "confidence sequences."
        )
    return sentences


def _rated_systems(campaign: Campaign) -> list[System]:
    criteria = list(campaign.pool.criteria.all())
    if campaign.design.asking.compares:
        found = load_preferences(criteria)
        rated = {*found.first_system[found.rater > 0].tolist(), *found.second_system[found.rater > 0].tolist()}
    else:
        rated = set(load_ratings(criteria).system.tolist())
    return list(campaign.systems.filter(pk__in=rated))


def _criterion(design: Design, rubric: Rubric) -> str:
    details = [f"1 to {len(rubric.anchors)}"] * (design.protocol == "likert")
    details += [f"shown with {in_words([CONTEXT_NAMES[part] for part in rubric.context])}"] * bool(rubric.context)
    return rubric.name.replace("_", " ") + f" ({'; '.join(details)})" * bool(details)


def _raters(campaign: Campaign, raters: Sequence[RaterRecord]) -> list[str]:
    design, active = campaign.design, [rater for rater in raters if rater.answers]
    kept, excluded = ([rater for rater in active if rater.excluded == state] for state in (False, True))
    steps = ["gave consent"] * bool(design.consent) + ["went through a tutorial with feedback"] * bool(
        tutorial_of(design)
    )
    sentences = [
        f"{counted(len(active), 'rater')} took part through {_PLATFORMS[design.platform]}"
        + (f", and first {in_words(steps)}." if steps else ".")
    ]
    if excluded:
        reasons = sorted({rater.reason for rater in excluded} - {""})
        why = f" ({'; '.join(reasons)})" if reasons else ""
        work = Assignment.objects.filter(rater__pool=campaign.pool_id, rater__excluded=True, task__isnull=False)
        lost = counted(work.filter(finished__isnull=False).count(), "answer")
        sentences.append(f"We excluded {counted(len(excluded), 'rater')}{why}, with {lost}.")
    else:
        sentences.append("No rater was excluded.")
    tallies = {title: [rater.checks[kind] for rater in kept if kind in rater.checks] for kind, title in _CHECKS.items()}
    if passes := [f"{sum(p for p, _ in t):,} of {sum(n for _, n in t):,} {title}" for title, t in tallies.items() if t]:
        sentences.append(f"The retained raters passed {in_words(passes)}.")
    if times := [rater.median_seconds for rater in kept if rater.median_seconds is not None]:
        sentences.append(f"The median rater took {median(times):.1f} seconds a screen.")
    return sentences


def _agreement(campaign: Campaign) -> list[str]:
    criteria, level = (
        list(campaign.pool.criteria.all()),
        "ordinal" if campaign.design.protocol == "likert" else "interval",
    )
    results, figures = agreements(campaign.pool.benchmark, [[criterion] for criterion in criteria]), []
    if not any(result["n"] for result in results):
        return ["No screen had two raters, so agreement was not measured."]
    for criterion, result in zip(criteria, results, strict=True):
        alpha, ends = result[f"alpha_{level}"], result["intervals"].get(f"alpha_{level}")
        details = [f"95% CI {ends[0]:z.2f} to {ends[1]:z.2f}"] if ends else [result["reason"]] * (alpha is None)
        figures.append(
            f"{'undefined' if alpha is None else format(alpha, 'z.2f')} for {criterion.name.replace('_', ' ')} "
            f"({'; '.join([*details, 'raw agreement ' + format(result['raw_agreement'], '.0%')])})"
        )
    orders = ", with each pair of outputs counted in both orders," if campaign.design.asking.compares else ""
    explanations = [
        f"On {criterion.name.replace('_', ' ')}: {result['explanation']}"
        for criterion, result in zip(criteria, results, strict=True)
        if result["explanation"]
    ]
    return [f"Krippendorff's {level} alpha{orders} was {in_words(figures)}.", *explanations]
