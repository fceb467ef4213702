"""What the forms that start runs share."""

from typing import Any

from django import forms

from evalhub.benchmarks.models import Benchmark
from evalhub.common.console import comma_separated
from evalhub.generation.models import Run
from evalhub.generation.runs import start_runs, swept, waiting_jobs
from evalhub.jobs.control import wake_worker
from generators.recipe import Settings
from generators.tasks import Item


def seed_field() -> forms.IntegerField:
    """For runs and for the playground."""
    return forms.IntegerField(initial=0, min_value=0, help_text="The same seed gives the same outputs.")


class SystemFields(forms.Form):
    """The fields of a run that makes a system, whatever its generator."""

    system = forms.CharField(
        required=False, max_length=200, help_text="The system gets this name, or by default the generator's."
    )
    seed = seed_field()
    sweep = forms.CharField(required=False, help_text="Make a system for each of an option's values, as in seed=1,2.")
    new_version = forms.BooleanField(required=False, help_text="If the name is taken, make its next version.")

    def variants(self) -> dict[str, Settings]:
        """The sweep of a valid form, as `start_runs` takes it."""
        option, _, values = self.cleaned_data["sweep"].partition("=")
        sweep = {option.strip(): comma_separated(values)} if option else {}
        return swept(sweep)

    def start(self, benchmark: Benchmark, generator: str, settings: Settings) -> None:
        """Start the runs that a valid form asks for. Only a form for texts has a limit."""
        runs = start_runs(
            benchmark,
            generator,
            settings,
            variants=self.variants(),
            system=self.cleaned_data["system"],
            limit=self.cleaned_data.get("limit"),
            seed=self.cleaned_data["seed"],
            new_version=self.cleaned_data["new_version"],
        )
        wake_worker(waiting_jobs(runs))


def values_of(run: Run) -> dict[str, Any]:
    """What a form for another run like this one starts with, beside the options."""
    values: dict[str, Any] = {"seed": run.seed}
    if run.trial:
        item = Item(**run.trial)
        inputs = {"source": item.source, "keywords": ", ".join(item.keywords), **item.fields}
        return values | {part: text for part, text in inputs.items() if text}
    # Left empty, the name follows the generator.
    if run.name != run.generator:
        values["system"] = run.name
    if run.item_count < run.benchmark.item_count:
        values["limit"] = run.item_count
    return values
