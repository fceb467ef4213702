"""The playground's endpoint."""

from django.http import HttpRequest
from ninja import Field, Router

from evalhub.benchmarks.access import access_to
from evalhub.common.schemas import Text
from evalhub.generation.api import RecipeIn, RunOut
from evalhub.generation.models import Run
from evalhub.generation.runs import waiting_jobs
from evalhub.jobs.control import wake_worker
from evalhub.kinds.text.generation.runs import start_trial
from generators.tasks import Item

router = Router(tags=["generation"])


class TrialIn(RecipeIn):
    """One item. The task decides which of its parts are read."""

    source: Text = Field("", description="The generator rewrites or continues this text.")
    left: Text = Field("", description="This text stands before the gap to fill.")
    right: Text = Field("", description="This text stands after the gap to fill.")
    keywords: list[Text] = Field([], description="The output must hold these words.")


@router.post("/benchmarks/{name}/trials", response=RunOut)
def create_trial(request: HttpRequest, name: str, body: TrialIn) -> Run:
    """A run on one input, which keeps its curves and makes no system."""
    item = Item(body.source, body.keywords, {"left": body.left, "right": body.right})
    benchmark = access_to(request.user, name, "member").benchmark
    run = start_trial(benchmark, body.generator, body.settings, item, body.seed)
    wake_worker(waiting_jobs([run]))
    return run
