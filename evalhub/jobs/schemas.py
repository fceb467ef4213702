"""A job as the API shows it."""

from datetime import datetime

from ninja import Schema

from evalhub.jobs.models import State


class JobOut(Schema):
    """`progress` runs from 0 to 1, and `error` says why a failed job failed."""

    id: int
    title: str
    state: State
    progress: float
    step: str
    error: str
    log: str
    created: datetime
    finished: datetime | None
