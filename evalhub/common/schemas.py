"""What the bodies of all endpoints share."""

from typing import Annotated

from ninja import Field, Schema
from pydantic import ConfigDict

# PostgreSQL cannot store a NUL.
Text = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=2000)]


class StrictIn(Schema):
    """A body whose unknown keys are refused, so that a mistyped one cannot pass for a choice that was made."""

    model_config = ConfigDict(extra="forbid")
