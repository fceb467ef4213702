"""What the options of all reports share, and the entry that makes a report known."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

# PostgreSQL cannot compare with a NUL.
Text = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
Documents = Literal["these", "new"]
# The tab of a benchmark under which reports link to each other.
Group = Literal["compare", "correlation", "outputs"]
MOST_CONDITIONS = 50


class Options(BaseModel):
    """A report's page, endpoint and command all take these, by the same names. A field's docstring is its help."""

    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True, allow_inf_nan=False)

    where: list[str] = Field(default=[], max_length=MOST_CONDITIONS)
    """FIELD=VALUE keeps only those items. Give it again for another value, or for a further field."""


class WithConclusions(Options):
    """The options of a report that has intervals or tests."""

    documents: Documents | None = None
    """Whether the conclusions are to hold for new documents, or for these. Default: new, if there are 20 or more."""


class OneColumn(WithConclusions):
    """The options of a report that orders or compares the systems by one column."""

    column: Text = ""
    """The column to go by, such as bleu or human:fluency. Default: the one that orders the leaderboard."""
    split: Literal["all", "public", "private"] | None = None
    """Which of a shared task's items to score on."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """All that the site and the command line must know of a report before they load it."""

    # The heading of its page, and the text of its pill.
    title: str
    # The help of its command and its endpoint.
    summary: str
    options: type[Options]
    # The full dotted path of a `BoardReport`. The class needs Django, and commands are listed without that.
    report_class: str
    # Its page's address, under the benchmark's.
    path: str
    command: str
    # The kind of benchmark that it is for, or "any".
    kind: str = "text"
    # Its page has a pill for each report of the group.
    group: Group | None = None
    # Whether it has nothing for a viewer who may see no outputs, who then gets no pill for it.
    needs_outputs: bool = False

    def serves(self, kind: str) -> bool:
        """Whether a benchmark of that kind has this report."""
        return self.kind in (kind, "any")
