"""The interface of a rating protocol."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic import JsonValue

from annotation.protocols.answers import Answer, Verdict, Verdicts
from annotation.protocols.examples import Example, Lesson
from evalhub.common.wording import counted
from metrics.rubrics import Rubric

# A repeat passes within this share of the scale, which is one step of five, or with this share of its pairs reversed.
REPEAT_TOLERANCE = 0.25


class Outcome(NamedTuple):
    """What an answer says of two texts, which are given by their indices."""

    first: int
    second: int
    # 1 if the first stands higher, 0 if the second does, and a half for a tie.
    score: float


class Protocol(ABC):
    """All that differs between ways of asking. Designs, pages, checks and exports ask it, and name no protocol.

    A new one derives from ScoringProtocol or ComparingProtocol, which supply every method. It sets `name`, `title`,
    `method` and `seconds_per_question`, has a script under its name, and is listed in registry.py.
    """

    # As a design gives it.
    name: str
    # For the campaign form.
    title: str
    # It completes "Raters ..." in a methods paragraph.
    method: str
    # For estimates of the work.
    seconds_per_question: int
    # Whether answers become preferences, with a Bradley-Terry column. Otherwise they become ratings, with their mean.
    compares: bool

    # The design

    default_criterion = "fluency"

    def criteria_problem(self, rubrics: Sequence[Rubric]) -> str | None:
        """Why these criteria cannot be asked, if so."""
        return None

    def systems_problem(self, system_count: int) -> str | None:
        """Why so many systems are too few, if so."""
        if system_count < self.fewest_texts:
            return f"Choose at least {counted(self.fewest_texts, 'system')}."
        return None

    @abstractmethod
    def example_problem(self, example: Example, rubric: Rubric, most_texts: int) -> str | None:
        """What is wrong with a gold item or a tutorial example, if anything. It completes "Gold item 3 ..."."""

    # The screen

    # A screen with fewer texts says nothing.
    fewest_texts = 1
    # The rater reads this first. Its HTML is trusted.
    guide = ""
    # How the guide lists a criterion's anchors. None leaves them out.
    anchor_list: Literal["numbered", "bulleted"] | None = "bulleted"

    @property
    def script(self) -> str:
        """The static file that draws the questions. static/annotation/view.js says what it must export."""
        return f"annotation/protocols/{self.name}.js"

    def script_settings(self) -> Mapping[str, JsonValue]:
        """What the script needs to be told once, for all screens."""
        return {}

    def screen_details(self, texts: Sequence[str]) -> Mapping[str, JsonValue]:
        """What the script needs to be told of one screen, beside its texts and context."""
        return {}

    def texts_on_screen(self, requested: int) -> int:
        """How many outputs share a screen, given the design's `texts_per_screen`."""
        return 1

    # The answer

    # Whether `verdict` reads the texts. If not, it gets empty ones, which saves a query for each answer.
    verdict_reads_texts = False

    def ends(self, rubric: Rubric) -> tuple[int, int]:
        """The lowest and the highest figure of a criterion's column."""
        return 0, 100

    @abstractmethod
    def verdict(self, rubric: Rubric, answer: Answer, texts: Sequence[str], order: Sequence[int]) -> Verdict:
        """The answer as it is stored, or an InputError. `order` has the texts' indices as they stood on the screen."""

    def outcomes(self, ranks: Sequence[int]) -> Iterable[Outcome]:
        """Where the protocol compares: the preferences that a verdict's ranks imply."""
        return ()

    # Checks and the tutorial

    @abstractmethod
    def passes_example(self, example: Example, verdict: Verdict) -> bool:
        """Whether an answer to a gold item or a tutorial example is right."""

    @abstractmethod
    def passes_degraded(self, rubrics: Sequence[Rubric], original: Verdicts, check: Verdicts) -> bool | None:
        """Whether the rater noticed that the last text is a damaged copy of the first. None if that cannot be told."""

    @abstractmethod
    def passes_repeat(self, rubrics: Sequence[Rubric], original: Verdicts, check: Verdicts) -> bool:
        """Whether two answers to one screen are close enough."""

    @abstractmethod
    def tutorial(self, lessons: Sequence[Lesson]) -> list[Example]:
        """The examples that teach the campaign's preset criteria."""

    # The results

    # Whether a campaign starts with columns that are standardised for each rater.
    standardised = False
    # Which of Krippendorff's alphas the methods paragraph gives.
    agreement_level: Literal["nominal", "ordinal", "interval"] = "interval"
    # The keys of a verdict that get a column of their own in an export.
    exported_keys: Sequence[str] = ()

    # For the methods paragraph. The first completes "identical outputs ...".
    identical_outputs: str
    score_explanation = ""

    def describe_scale(self, rubric: Rubric) -> str:
        """For the methods paragraph, where `method` does not give the scale."""
        return ""
