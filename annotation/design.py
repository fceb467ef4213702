"""Everything that is decided when a campaign is set up. The form, the API and a campaign file all fill in this."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, ValidationError, model_validator
from pydantic.config import JsonDict
from pydantic_core import PydanticKnownError

from annotation.protocols.base import Protocol
from annotation.protocols.examples import MOST_TEXTS_PER_SCREEN, Context, DesignPart, Example, Name, Prose
from annotation.protocols.registry import DEFAULT_PROTOCOL, PROTOCOLS
from metrics.errors import InputError
from metrics.rubrics import RUBRICS, Rubric

# The most that an integer column holds on every database.
LARGEST_INTEGER = 2**31 - 1
MOST_RATERS_PER_OUTPUT = 100
FEWEST_ANCHORS = 2
MOST_ANCHORS = 9
CROWD_SCREENS = 30
CONSENT = (
    "You take part freely, and can stop at any time. Your answers, your comments and the time you take are stored, "
    "and may be published without anything that identifies you. The texts are not filtered, and may be wrong or "
    "offensive."
)
CONTEXT_NAMES = {
    "source": "the source",
    "reference": "a reference",
    "left": "the text before",
    "right": "the text after",
}
# A garbled text need not be less formal.
_PRESETS_UNHARMED_BY_DAMAGE = {"formality"}


def _one_of(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"


def _known_protocol(name: object) -> str:
    if not isinstance(name, str) or name not in PROTOCOLS:
        raise PydanticKnownError("literal_error", {"expected": _one_of([repr(known) for known in PROTOCOLS])})
    return name


def _list_protocols(schema: JsonDict) -> None:
    schema["enum"] = list(PROTOCOLS)


ProtocolName = Annotated[str, BeforeValidator(_known_protocol), Field(json_schema_extra=_list_protocols)]


class OwnCriterion(DesignPart):
    """A criterion that is not among the presets."""

    name: Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f@]*$")]
    """Raters see this name, and the criterion's column is named after it."""
    question: Prose = Field(min_length=1)
    """Raters are asked this on every screen."""
    guidance: Prose = ""
    """Raters read this after the question, in the instructions."""
    anchors: list[Prose] = Field(min_length=FEWEST_ANCHORS, max_length=MOST_ANCHORS)
    """These describe the scale from its lowest score up, each as "Label" or "Label: description"."""
    context: list[Context] = []
    """Raters see these texts beside the one that they rate."""
    damage_lowers_it: bool = False
    """Set this if a garbled text must score lower, so that degraded outputs can check the raters."""


class Design(DesignPart):
    """A campaign's settings: what is rated, by whom, how, and with which checks."""

    name: Name
    """The campaign and its pool of raters go by this name, which raters do not see."""
    systems: list[Name] | None = None
    """These systems are rated. By default, all are."""
    include_reference: bool = False
    """Rate the first reference set too, blind, as a system."""
    protocol: ProtocolName = DEFAULT_PROTOCOL
    """The protocol decides what a screen shows and how raters answer."""
    criteria: list[Name | OwnCriterion] = Field(default=[], max_length=12)
    """Give presets by name, or criteria of your own. The default is fluency, or quality for error spans."""
    one_at_a_time: bool = False
    """Ask one criterion after another. Otherwise all that have the same context are asked together."""
    show_source: bool = False
    """Show the source with every criterion."""
    left_field: Name = "source"
    """This field of the items has the text before a gap."""
    right_field: Name = "right"
    """This field of the items has the text after a gap."""
    items: int | None = Field(default=None, ge=1)
    """So many items are drawn at random from those that all the systems cover. By default, all are rated."""
    raters_per_output: int = Field(default=1, ge=1, le=MOST_RATERS_PER_OUTPUT)
    """So many raters answer each screen. Agreement needs at least 2."""
    texts_per_screen: int = Field(default=4, ge=3, le=MOST_TEXTS_PER_SCREEN)
    """So many texts share a screen in ranking and best-worst."""
    goal: Literal["compare", "find-best"] = "compare"
    """To compare, every system is rated on every item. To find the best, ratings go to the systems that contend on the
    first criterion."""
    budget: int | None = Field(default=None, ge=1, le=LARGEST_INTEGER)
    """A find-best campaign stops after so many ratings, not counting checks."""
    stop_when_settled: bool = True
    """A find-best campaign stops once more ratings would change little."""
    covariate: Name | None = None
    """This metric column helps a find-best campaign to guess which systems contend."""
    instructions: Prose = ""
    """Raters read this before they start, and can open it on every screen."""
    consent: Prose = CONSENT
    """Raters must agree to this statement before they start. If it is empty, they are asked for no consent."""
    tutorial: bool | list[Example] = True
    """Raters first practise on the presets' examples, which are in English, or on a list of your own."""
    gold: list[Example] = Field(default=[], max_length=1000)
    """These screens have a known answer, and are shown among the others as checks."""
    check_every: int = Field(default=10, ge=0, le=1000)
    """One screen in this many is a gold item, a degraded output or a repeat. With 0, there are no checks."""
    platform: Literal["link", "prolific", "mturk"] = "link"
    """Raters come by a shared link, from Prolific, or from Mechanical Turk."""
    screens_per_rater: int | None = Field(default=None, ge=1, le=LARGEST_INTEGER)
    """A rater gets at most so many screens. By default there is no limit, or 30 on a crowd platform."""
    completion_code: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{0,60}$")] = ""
    """A rater who has finished is shown this code. Prolific gives you one."""
    seed: int = Field(default=0, ge=0, le=LARGEST_INTEGER)
    """The seed decides which items are drawn, their order, and which outputs share a screen."""

    @property
    def rating_protocol(self) -> Protocol:
        """The protocol that `protocol` names."""
        return PROTOCOLS[self.protocol]

    @property
    def is_race(self) -> bool:
        """Whether ratings go in rounds to the systems that could still be best."""
        return self.goal == "find-best"

    @cached_property
    def rubrics(self) -> list[Rubric]:
        """The criteria, as raters read them."""
        criteria = self.criteria or [self.rating_protocol.default_criterion]
        always_shown = ["source"] if self.show_source else []
        rubrics = []
        for criterion in criteria:
            rubric = _rubric(criterion)
            context = dict.fromkeys([*always_shown, *rubric.context])
            rubrics.append(replace(rubric, context=tuple(context)))
        return rubrics

    @cached_property
    def contexts(self) -> list[str]:
        """Every part of the context that some criterion shows."""
        return list(dict.fromkeys(part for rubric in self.rubrics for part in rubric.context))

    @cached_property
    def steps(self) -> list[list[Rubric]]:
        """What is asked together. Less context comes first, since a rater cannot forget a source once it is shown."""
        steps: dict[str | frozenset[str], list[Rubric]] = {}
        for rubric in sorted(self.rubrics, key=lambda rubric: len(rubric.context)):
            step = rubric.name if self.one_at_a_time else frozenset(rubric.context)
            steps.setdefault(step, []).append(rubric)
        return list(steps.values())

    @cached_property
    def lowered_by_damage(self) -> list[Rubric]:
        """The criteria on which a garbled text must score lower."""
        own = {criterion.name: criterion for criterion in self.criteria if isinstance(criterion, OwnCriterion)}

        def is_lowered(name: str) -> bool:
            if name in own:
                return own[name].damage_lowers_it
            return name not in _PRESETS_UNHARMED_BY_DAMAGE

        return [rubric for rubric in self.rubrics if is_lowered(rubric.name)]

    @property
    def lineup_size(self) -> int:
        """How many outputs share a screen."""
        return self.rating_protocol.texts_on_screen(self.texts_per_screen)

    @property
    def draws_one_sample(self) -> bool:
        """Whether a system with several samples is judged by one of them on each item, and not by all."""
        return self.rating_protocol.compares or self.is_race

    @property
    def quota(self) -> int | None:
        """The most screens for one visit of a rater, or None if there is no limit."""
        if self.screens_per_rater:
            return self.screens_per_rater
        return None if self.platform == "link" else CROWD_SCREENS

    def checks_among(self, work_screens: int) -> int:
        """How many checks come with so many other screens."""
        return work_screens // (self.check_every - 1) if self.check_every else 0

    def rubric_of(self, example: Example) -> Rubric:
        """The criterion on which the example's answer is known."""
        return next(rubric for rubric in self.rubrics if example.criterion in (None, rubric.name))

    def frozen(self) -> dict[str, JsonValue]:
        """With presets written out, so that the record holds what the raters read even if a preset changes."""
        criteria = [{**vars(rubric), "damage_lowers_it": rubric in self.lowered_by_damage} for rubric in self.rubrics]
        values = self.model_dump(mode="json")
        values["criteria"] = criteria
        return values

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        self._check_criteria()
        self._check_goal()
        self._check_raters()
        self._check_examples()
        return self

    def _check_criteria(self) -> None:
        names = [rubric.name.casefold() for rubric in self.rubrics]
        if len(set(names)) < len(names):
            raise ValueError("Two criteria have the same name.")
        if problem := self.rating_protocol.criteria_problem(self.rubrics):
            raise ValueError(problem)
        if self.include_reference and "reference" in self.contexts:
            raise ValueError("A reference cannot be rated blind while it is shown as context.")

    def _check_goal(self) -> None:
        if self.is_race and self.rating_protocol.compares:
            scoring = [name for name, protocol in PROTOCOLS.items() if not protocol.compares]
            raise ValueError(f"Finding the best needs scores, so it takes the protocol {_one_of(scoring)}.")
        if not self.is_race and (self.budget or self.covariate):
            raise ValueError("A budget and a covariate are for the goal find-best.")

    def _check_raters(self) -> None:
        if self.platform == "prolific" and not self.completion_code:
            raise ValueError("Prolific needs the study's completion code.")
        if self.check_every == 1:
            raise ValueError("With check_every at 1, every screen would be a check.")
        if self.gold and not self.check_every:
            raise ValueError("Gold items are shown as checks, so check_every cannot be 0.")

    def _check_examples(self) -> None:
        for number, example in enumerate(self.gold, 1):
            if problem := self._example_problem(example, is_gold=True):
                raise ValueError(f"Gold item {number} {problem}.")
        if isinstance(self.tutorial, list):
            for number, example in enumerate(self.tutorial, 1):
                if problem := self._example_problem(example, is_gold=False):
                    raise ValueError(f"Tutorial example {number} {problem}.")

    def _example_problem(self, example: Example, *, is_gold: bool) -> str | None:
        if example.criterion and example.criterion not in [rubric.name for rubric in self.rubrics]:
            return f"is for {example.criterion}, which is not among the criteria"
        rubric = self.rubric_of(example)
        # A gold item must look like any other screen.
        shown = self.contexts if is_gold else rubric.context
        if missing := set(shown) - example.context.keys():
            return f"lacks the context {min(missing)}"
        return self.rating_protocol.example_problem(example, rubric, self.lineup_size)


def _rubric(criterion: str | OwnCriterion) -> Rubric:
    if isinstance(criterion, OwnCriterion):
        return Rubric(
            name=criterion.name,
            question=criterion.question,
            guidance=criterion.guidance,
            anchors=tuple(criterion.anchors),
            context=tuple(criterion.context),
        )
    if criterion not in RUBRICS:
        raise ValueError(f"There is no criterion {criterion!r}. The presets are {', '.join(RUBRICS)}.")
    return RUBRICS[criterion]


def parse_design(values: object) -> Design:
    """A user's raw settings as a design, or an InputError that names the setting at fault."""
    try:
        return Design.model_validate(values)
    except ValidationError as error:
        raise InputError(_describe_error(error)) from None


def _describe_error(error: ValidationError) -> str:
    # Of the ways to read a value that has several forms, the one that got furthest says the most.
    deepest = max(error.errors(), key=lambda found: len(found["loc"]))
    path = []
    for part in deepest["loc"]:
        if isinstance(part, int):
            path.append(str(part + 1))
        # The other parts are pydantic's names for those forms.
        elif part.isdecimal() or (part.islower() and part.isidentifier()):
            path.append(part)
    message = "there is no such setting" if deepest["type"] == "extra_forbidden" else deepest["msg"]
    if not path:
        return message.removeprefix("Value error, ")
    return f"{' '.join(path)}: {message}."
