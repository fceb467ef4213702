"""A job as the API shows it."""

from datetime import datetime

from ninja import Schema

from evalhub.jobs.models import State


class JobOut(Schema):
    id: int
    title: str
    state: State
    progress: float
    step: str
    error: str
    log: str
    created: datetime
    finished: datetime | None
