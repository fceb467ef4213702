"""How raters arrive from Prolific and Mechanical Turk, and how they go back."""

import re
from collections.abc import Mapping
from typing import NamedTuple, NotRequired, TypedDict

from annotation.design import Design


class Identity(NamedTuple):
    """The ids of a rater and, on a crowd platform, of their submission and of the study."""

    rater: str
    visit: str = ""
    study: str = ""


class MTurkForm(TypedDict):
    """The form with which a worker hands in a HIT."""

    action: str
    assignmentId: str


class Completion(TypedDict):
    """A rater's proof of having finished."""

    code: str
    # It takes them back to the platform.
    link: NotRequired[str]


# The names that each platform's links give to the parts of an Identity.
_PARAMETERS = {
    "prolific": ("PROLIFIC_PID", "SESSION_ID", "STUDY_ID"),
    "mturk": ("workerId", "assignmentId", "hitId"),
}
_MTURK_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
MTURK_SITES = ("https://www.mturk.com", "https://workersandbox.mturk.com")
_ID = re.compile(r"[A-Za-z0-9_-]{1,100}")


def entry_query(design: Design) -> str:
    """The end of the link for raters. Prolific fills in placeholders; MTurk appends its parameters by itself."""
    if design.platform != "prolific":
        return ""
    placeholders = [name + "={{%" + name + "%}}" for name in _PARAMETERS["prolific"]]
    return "?" + "&".join(placeholders)


def identify(design: Design, query: Mapping[str, object]) -> Identity | None:
    """None is a preview: a HIT that is not accepted yet, or a link that the platform has not filled in."""
    who = Identity(*[_id_in(query, name) for name in _PARAMETERS[design.platform]])
    if not who.rater:
        return None
    if design.platform == "mturk" and who.visit in ("", _MTURK_PREVIEW):
        return None
    return who


def _id_in(query: Mapping[str, object], name: str) -> str:
    value = str(query.get(name, ""))
    return value if _ID.fullmatch(value) else ""


def mturk_form(query: Mapping[str, object]) -> MTurkForm:
    """Anyone can write a link, so the form goes to MTurk's own sites alone."""
    site = str(query.get("turkSubmitTo", "")).rstrip("/")
    if site not in MTURK_SITES:
        site = MTURK_SITES[0]
    return MTurkForm(action=f"{site}/mturk/externalSubmit", assignmentId=str(query.get("assignmentId", "")))


def completion(design: Design) -> Completion:
    """A rater is told this only once they have finished."""
    code = design.completion_code
    if design.platform == "prolific":
        return Completion(code=code, link=f"https://app.prolific.com/submissions/complete?cc={code}")
    return Completion(code=code)
