"""What the options of all reports share."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

Text = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
Documents = Literal["these", "new"]


class Options(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True, allow_inf_nan=False)

    where: list[str] = Field(default=[], max_length=50)
    """FIELD=VALUE keeps only those items. Give it again for another value, or for a further field."""


class WithConclusions(Options):
    documents: Documents | None = None
    """Whether the conclusions are to hold for new documents, or for these. Default: new, if there are 20 or more."""


class OneColumn(WithConclusions):
    column: Text = ""
    """Such as bleu or human:fluency. Default: the one that orders the leaderboard."""
    split: Literal["all", "public", "private"] | None = None
    """In a shared task, the items to score on."""


class Entry(NamedTuple):
    title: str
    summary: str
    options: type[Options]
    # Where the report is, under evalhub.reports. It is loaded on first use.
    target: str
    # Under the benchmark's page.
    path: str
    command: str
    # The kind of benchmark that it is for, or "any".
    kind: str = "text"

    def serves(self, kind: str) -> bool:
        """Whether a benchmark of that kind has this report."""
        return self.kind in (kind, "any")
