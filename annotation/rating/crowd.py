"""How raters arrive from Prolific and Mechanical Turk, and how they go back."""

import re
from collections.abc import Mapping
from typing import Any

from annotation.campaigns.design import Design
from annotation.rating.assignment import Identity

# The names of the rater's, the submission's and the study's id in each platform's links.
_PARAMETERS = {
    "prolific": ("PROLIFIC_PID", "SESSION_ID", "STUDY_ID"),
    "mturk": ("workerId", "assignmentId", "hitId"),
}
_MTURK_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
MTURK_SITES = ("https://www.mturk.com", "https://workersandbox.mturk.com")
_ID = re.compile(r"[A-Za-z0-9_-]{1,100}")


def entry_query(design: Design) -> str:
    """Prolific fills in placeholders; MTurk appends its parameters by itself."""
    if design.platform != "prolific":
        return ""
    return "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in _PARAMETERS["prolific"])


def identify(design: Design, query: Mapping[str, Any]) -> Identity | None:
    """None is a preview: a task that is not accepted yet, or a link that the platform has not filled in."""
    rater, visit, study = (
        value if _ID.fullmatch(value := str(query.get(name, ""))) else "" for name in _PARAMETERS[design.platform]
    )
    if not rater or (design.platform == "mturk" and visit in ("", _MTURK_PREVIEW)):
        return None
    return Identity(rater, visit, study)


def mturk_form(query: Mapping[str, Any]) -> dict[str, str]:
    """Anyone can write a link, so the form goes to MTurk's own sites alone."""
    site = str(query.get("turkSubmitTo", "")).rstrip("/")
    site = site if site in MTURK_SITES else MTURK_SITES[0]
    return {"action": f"{site}/mturk/externalSubmit", "assignmentId": str(query.get("assignmentId", ""))}


def completion(design: Design) -> dict[str, str]:
    """Told to a rater only once they have finished."""
    link = f"https://app.prolific.com/submissions/complete?cc={design.completion_code}"
    return {"code": design.completion_code} | ({"link": link} if design.platform == "prolific" else {})
