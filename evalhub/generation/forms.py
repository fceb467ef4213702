"""What the forms that start runs share."""

from typing import Any

from django import forms

from evalhub.common.console import comma_separated
from evalhub.generation.models import Run
from evalhub.generation.runs import swept
from generators.recipe import Settings
from generators.tasks import Item


class SystemFields(forms.Form):
    system = forms.CharField(required=False, max_length=200, help_text="Its name. Default: the generator's.")
    seed = forms.IntegerField(initial=0, min_value=0)
    sweep = forms.CharField(
        required=False, help_text="Such as seed=1,2, which makes a system for each of an option's values."
    )
    new_version = forms.BooleanField(required=False, help_text="If the name is taken.")

    def variants(self) -> dict[str, Settings]:
        option, _, values = self.cleaned_data["sweep"].partition("=")
        return swept({option.strip(): comma_separated(values)} if option else {})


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
