"""Everything that is decided when a campaign is set up. The form, the API and a campaign file all fill in this."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from annotation.rating.protocols import PROTOCOLS, Protocol, ProtocolName
from evalhub.readers import read_document
from metrics.errors import InputError
from metrics.rubrics import RUBRICS, Rubric

MOST_RATERS_PER_OUTPUT = 100
MOST_TEXTS_PER_SCREEN = 8
CROWD_SCREENS = 30
CONSENT = (
    "You take part freely, and can stop at any time. Your answers, your comments and the time you take are stored, "
    "and may be published without anything that identifies you. The texts are not filtered, and may be wrong or "
    "offensive."
)

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Prose = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]
Context = Literal["source", "reference", "left", "right"]
CONTEXT_NAMES = {
    "source": "the source",
    "reference": "a reference",
    "left": "the text before",
    "right": "the text after",
}


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class OwnCriterion(_Part):
    name: Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f@]*$")]
    question: Prose = Field(min_length=1)
    guidance: Prose = ""
    anchors: list[Prose] = Field(min_length=2, max_length=9)
    """From the lowest score up, each as "Label" or "Label: description"."""
    context: list[Context] = []
    """What the rater sees beside the text."""
    damage_lowers_it: bool = False
    """Whether a garbled text must score lower, so that degraded outputs can check the raters."""


class Example(_Part):
    """A screen with a known answer, for the tutorial or as a gold item."""

    texts: list[Prose] = Field(min_length=1, max_length=MOST_TEXTS_PER_SCREEN)
    """One text; or, where texts are compared, several, from the highest to the lowest."""
    context: dict[Context, Prose] = {}
    criterion: Name | None = None
    """Default: the first."""
    scores: tuple[float, float] | None = None
    """The lowest and the highest score that pass."""
    error: Prose = ""
    """Words of the text that a marked error must touch."""
    feedback: Prose = ""


class Design(_Part):
    name: Name
    """Raters do not see it."""
    systems: list[Name] | None = None
    """Default: all."""
    include_reference: bool = False
    """Rate the first reference set too, blind, as a system."""
    protocol: ProtocolName = "likert"
    criteria: list[Name | OwnCriterion] = Field(default=[], max_length=12)
    """Presets by name, or your own. Default: fluency; for error spans, quality."""
    one_at_a_time: bool = False
    """Ask one criterion after another. Otherwise all that have the same context are asked together."""
    show_source: bool = False
    """Show the source with every criterion."""
    left_field: Name = "source"
    """The items' field with the text before a gap."""
    right_field: Name = "right"
    """The items' field with the text after a gap."""
    items: int | None = Field(default=None, ge=1)
    """Drawn at random from those that all the systems cover. Default: all."""
    raters_per_output: int = Field(default=1, ge=1, le=MOST_RATERS_PER_OUTPUT)
    texts_per_screen: int = Field(default=4, ge=3, le=MOST_TEXTS_PER_SCREEN)
    """For ranking and best-worst."""
    goal: Literal["compare", "find-best"] = "compare"
    """compare: every system is rated on every item. find-best: ratings go to the contenders on the first criterion."""
    budget: int | None = Field(default=None, ge=1, lt=2**31)
    """For find-best: the most ratings, not counting checks."""
    stop_when_settled: bool = True
    """For find-best: stop once more ratings would change little."""
    covariate: Name | None = None
    """For find-best: a metric column that helps to guess the contenders."""
    instructions: Prose = ""
    consent: Prose = CONSENT
    tutorial: bool | list[Example] = True
    """True: the presets' own examples, which are in English."""
    gold: list[Example] = Field(default=[], max_length=1000)
    check_every: int = Field(default=10, ge=0, le=1000)
    """One screen in this many is a gold item, a degraded output or a repeat. 0: none."""
    platform: Literal["link", "prolific", "mturk"] = "link"
    screens_per_rater: int | None = Field(default=None, ge=1, lt=2**31)
    """Default: no limit; on a crowd platform, 30."""
    completion_code: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{0,60}$")] = ""
    """Shown to a rater who has finished. Prolific gives you one."""
    seed: int = Field(default=0, ge=0, lt=2**31)

    @cached_property
    def asking(self) -> Protocol:
        return PROTOCOLS[self.protocol]

    @cached_property
    def rubrics(self) -> list[Rubric]:
        rubrics = list(map(_rubric, self.criteria or ["quality" if self.asking.marks else "fluency"]))
        shown = ("source",) * self.show_source
        return [replace(rubric, context=tuple(dict.fromkeys(shown + rubric.context))) for rubric in rubrics]

    @cached_property
    def contexts(self) -> list[str]:
        return list(dict.fromkeys(part for rubric in self.rubrics for part in rubric.context))

    @cached_property
    def steps(self) -> list[list[Rubric]]:
        """What is asked together. Less context comes first, since a rater cannot forget a source once it is shown."""
        steps: dict[object, list[Rubric]] = {}
        for rubric in sorted(self.rubrics, key=lambda rubric: len(rubric.context)):
            steps.setdefault(rubric.name if self.one_at_a_time else frozenset(rubric.context), []).append(rubric)
        return list(steps.values())

    @cached_property
    def lowered_by_damage(self) -> list[str]:
        own = {criterion.name: criterion for criterion in self.criteria if isinstance(criterion, OwnCriterion)}
        names = [rubric.name for rubric in self.rubrics]
        return [name for name in names if (own[name].damage_lowers_it if name in own else name != "formality")]

    @property
    def lineup_size(self) -> int:
        return 1 if not self.asking.compares else 2 if self.protocol == "pairwise" else self.texts_per_screen

    @property
    def quota(self) -> int | None:
        return self.screens_per_rater or (None if self.platform == "link" else CROWD_SCREENS)

    def rubric_of(self, example: Example) -> Rubric:
        return next(rubric for rubric in self.rubrics if example.criterion in (None, rubric.name))

    def frozen(self) -> dict[str, Any]:
        """With presets written out, so that the record holds what the raters read even if a preset changes."""
        criteria = [
            {**vars(rubric), "damage_lowers_it": rubric.name in self.lowered_by_damage} for rubric in self.rubrics
        ]
        return self.model_dump(mode="json") | {"criteria": criteria}

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        names, racing = [rubric.name.casefold() for rubric in self.rubrics], self.goal == "find-best"
        problems = {
            "Two criteria have the same name.": len(set(names)) < len(names),
            "Error spans take one criterion.": self.asking.marks and len(names) > 1,
            "A reference cannot be rated blind while it is shown as context.": self.include_reference
            and "reference" in self.contexts,
            "Finding the best needs scores, so it takes the protocol likert, slider, esa or mqm.": racing
            and self.asking.compares,
            "A budget and a covariate are for the goal find-best.": not racing and (self.budget or self.covariate),
            "Prolific needs the study's completion code.": self.platform == "prolific" and not self.completion_code,
            "With check_every at 1, every screen would be a check.": self.check_every == 1,
            "Gold items are shown as checks, so check_every cannot be 0.": self.gold and not self.check_every,
        }
        for problem in filter(problems.get, problems):
            raise ValueError(problem)
        tutorial = self.tutorial if isinstance(self.tutorial, list) else []
        for kind, examples in {"Gold item": self.gold, "Tutorial example": tutorial}.items():
            for number, example in enumerate(examples, 1):
                if fault := self._fault(example, is_gold=examples is self.gold):
                    raise ValueError(f"{kind} {number} {fault}.")
        return self

    def _fault(self, example: Example, *, is_gold: bool) -> str | None:
        if example.criterion and example.criterion not in [rubric.name for rubric in self.rubrics]:
            return f"is for {example.criterion}, which is not among the criteria"
        rubric = self.rubric_of(example)
        # A gold item must look like any other screen.
        if missing := set(self.contexts if is_gold else rubric.context) - example.context.keys():
            return f"lacks the context {min(missing)}"
        if self.asking.compares:
            fits = 2 <= len(set(example.texts)) == len(example.texts) <= self.lineup_size
            return None if fits else f"needs from 2 to {self.lineup_size} different texts"
        low, high = self.asking.ends(rubric)
        if len(example.texts) > 1:
            return "needs exactly one text"
        if example.error and not (self.asking.marks and example.error in example.texts[0]):
            return "has an error that cannot be marked in its text"
        if not (low <= example.scores[0] <= example.scores[1] <= high if example.scores else example.error):
            return f"needs the lowest and the highest passing score, from {low} to {high}"
        return None


def _rubric(criterion: str | OwnCriterion) -> Rubric:
    if isinstance(criterion, OwnCriterion):
        anchors, context = tuple(criterion.anchors), tuple(criterion.context)
        return Rubric(criterion.name, criterion.question, criterion.guidance, anchors, context)
    if criterion not in RUBRICS:
        raise ValueError(f"There is no criterion {criterion!r}. The presets are {', '.join(RUBRICS)}.")
    return RUBRICS[criterion]


def parse_design(values: Any) -> Design:
    try:
        return Design.model_validate(values)
    except ValidationError as error:
        # Of the ways to read a value that has several forms, the one that got furthest says the most.
        worst = max(error.errors(), key=lambda found: len(found["loc"]))
        path = [str(part + 1) if isinstance(part, int) else part for part in worst["loc"]]
        place = " ".join(part for part in path if part.isdecimal() or (part.islower() and part.isidentifier()))
        message = "there is no such setting" if worst["type"] == "extra_forbidden" else worst["msg"]
        raise InputError(f"{place}: {message}." if place else message.removeprefix("Value error, ")) from None


def parse_settings(text: str, where: str, *, is_json: bool = False) -> Mapping[str, Any]:
    try:
        values = json.loads(text, object_pairs_hook=_without_repeats) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: this is not valid {'JSON' if is_json else 'TOML'}: {error}.") from None
    if not isinstance(values, dict):
        raise InputError(f"{where}: this must be one JSON object of settings.")
    return values


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError("a setting is given twice")
    return values


def read_design(file: Path) -> Design:
    """A TOML or JSON file. The campaign is named after it, unless it gives a name."""
    values = parse_settings(read_document(file), file.name, is_json=file.suffix.lower() == ".json")
    try:
        return parse_design({"name": file.stem, **values})
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
