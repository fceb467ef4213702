"""What does the work of each kind of job."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from evalhub.common.extensions import implementations
from evalhub.jobs.attempts import Attempt
from evalhub.jobs.models import Job
from metrics.errors import InputError


@dataclass(frozen=True)
class JobHandler:
    """Does a whole job in one process. For a job that workers can share, see `pieces.SplitJobHandler`."""

    # It must be idempotent, and skip the work that an earlier attempt stored.
    run: Callable[[Attempt], None]


class JobProvider(ABC):
    """An extension that has jobs."""

    @abstractmethod
    def handler_for(self, job: Job) -> JobHandler | None:
        """None if the job is another's."""


def handler_for(job: Job) -> JobHandler:
    """It fails where the job was made by a version that has more kinds of job than this one."""
    for provider in implementations(JobProvider):
        if handler := provider.handler_for(job):
            return handler
    raise InputError(f"This worker cannot do a job of the kind {job.kind!r}.")
