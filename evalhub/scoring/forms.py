"""The forms for columns and imported scores, and the fields that stand for an options object's."""

from collections.abc import Iterable
from typing import Any

from django import forms

from evalhub.benchmarks.forms import RenameForm
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import own_models
from evalhub.benchmarks.upload_forms import OneFile, UploadForm
from evalhub.readers import UploadKind
from evalhub.scoring.models import MetricColumn
from metrics.base import Options
from metrics.errors import InputError
from metrics.model_policy import load_policy
from metrics.registry import metric_class

_OPTION_PREFIX = "option-"


class ScoresForm(UploadForm):
    """Its fields are the arguments of `plan_scores`."""

    title = "Import scores"
    introduction = "Scores that another tool computed become columns beside ours."
    upload_kinds = {"file": UploadKind.SCORES}

    file = OneFile(help_text="Give a table with id, system, metric and score. With no id, it scores whole systems.")
    lower_is_better = forms.CharField(
        required=False, help_text="Name the metrics where lower is better, comma-separated."
    )
    higher_is_better = forms.CharField(
        required=False, help_text="Name the columns in which lower wrongly counts as better."
    )
    missing = forms.CharField(
        required=False, max_length=200, help_text="These numbers, such as -999, stand for a missing score."
    )
    keep_outliers = forms.BooleanField(required=False, help_text="Take a score such as -999 as real.")
    replace = forms.BooleanField(required=False, help_text="Replace the stored scores that the file has rows for.")


def direction_field() -> forms.NullBooleanField:
    """The choice of which end of a scale is better."""
    choices = [("", "as stored"), ("true", "higher"), ("false", "lower")]
    return forms.NullBooleanField(
        required=False,
        label="Better scores are",
        widget=forms.Select(choices=choices),
        help_text="Ranks and correlations follow this.",
    )


def direction_choice(higher_is_better: bool | None) -> str:
    """The option of a `direction_field` that stands for this value."""
    return {True: "true", False: "false", None: ""}[higher_is_better]


class ImportedColumnForm(RenameForm):
    """What the file of scores could not say can be corrected here."""

    higher_is_better = direction_field()
    uses_references = forms.BooleanField(
        required=False, help_text="Its scores are then marked if the references change after their import."
    )


class ComputedColumnForm(RenameForm):
    """A field for each of the metric's options. Those that were changed come out together, as `options`."""

    def __init__(self, column: MetricColumn, data: Any) -> None:
        shown = column.shown_options
        super().__init__(data, initial={"name": column.name})
        try:
            schemas = metric_class(column.metric).options_type.model_json_schema()["properties"]
        except InputError:
            # A column whose plug-in is gone can still be renamed.
            schemas = {}
        fields = {option: option_field(schema) for option, schema in schemas.items()}
        # A command may have chosen a model that the page does not offer.
        chosen = [value for option, value in shown.items() if option.endswith("model") and value]
        offer_only_allowed_models(fields, [*own_models(column.benchmark), *chosen])
        for option, field in fields.items():
            field.label = option.replace("_", " ").capitalize()
            self.fields[_OPTION_PREFIX + option] = field
            value = shown.get(option, field.initial)
            if isinstance(value, bool) and isinstance(field, forms.ChoiceField):
                value = str(value).lower()
            self.initial[_OPTION_PREFIX + option] = value

    def clean(self) -> dict[str, Any]:
        changed = [name for name in self.changed_data if name.startswith(_OPTION_PREFIX)]
        options = {name.removeprefix(_OPTION_PREFIX): self.cleaned_data.get(name) for name in changed}
        return {"name": self.cleaned_data.get("name"), "options": options}


def edit_column_form(column: MetricColumn, data: Any) -> forms.Form:
    """An imported column has a direction to choose, and a computed one its metric's options."""
    if not column.is_imported:
        return ComputedColumnForm(column, data)
    initial = {
        "name": column.name,
        "higher_is_better": direction_choice(column.higher_is_better),
        "uses_references": column.uses_references,
    }
    return ImportedColumnForm(data, initial=initial)


class ScoreForm(forms.Form):
    """Corrects one imported score."""

    # It holds the first place. Its choices are the benchmark's.
    system = forms.ChoiceField()
    item = forms.CharField(
        required=False, max_length=200, help_text="Give its id, or nothing for a score of the whole system."
    )
    score = forms.FloatField(required=False, help_text="Leave this empty to remove the score.")
    keep_outliers = forms.BooleanField(required=False, help_text="Take a score such as -999 as real.")

    def __init__(self, benchmark: Benchmark, data: Any) -> None:
        super().__init__(data)
        choices = [(f"{system.name}@v{system.version}", system.label) for system in benchmark.systems.all()]
        self.fields["system"] = forms.ChoiceField(choices=choices, help_text="The score is this system's.")


class ColumnForm(forms.Form):
    """A field for each of a metric's options. The options object does the checking."""

    column_name = forms.CharField(required=False, max_length=60, help_text="You need one only to show a metric twice.")

    def __init__(self, options_type: type[Options], data: Any, own: Iterable[str]) -> None:
        super().__init__(data)
        for name, schema in options_type.model_json_schema()["properties"].items():
            self.fields[name] = option_field(schema)
        offer_only_allowed_models(self.fields, own)

    def options(self) -> dict[str, Any]:
        """Those of a valid form. One that was left empty keeps its default."""
        return {name: value for name, value in self.cleaned_data.items() if name != "column_name" and value != ""}


def offer_only_allowed_models(fields: dict[str, forms.Field], own: Iterable[str] = ()) -> None:
    """Turn each field that names a model or an endpoint into a list of the operator's, after the benchmark's `own`."""
    policy = load_policy()
    models = [*own, *policy.allowed, *policy.folders]
    if "endpoint" in fields:
        models += [model for endpoint in policy.endpoints.values() for model in endpoint.models]
    for name, field in fields.items():
        if name == "endpoint":
            empty_label = "none: a local model"
            offered = list(policy.endpoints)
        elif name.endswith("model"):
            empty_label = f"default: {field.initial}" if field.initial else "unset"
            offered = list(dict.fromkeys(models))
        else:
            continue
        help_text = "The server's operator lists these."
        if name not in ("model", "endpoint"):
            # The name of a helper's option does not say what the model is for.
            help_text = f"{field.help_text} {help_text}"
        choices = [("", empty_label), *((key, key) for key in offered)]
        fields[name] = forms.ChoiceField(choices=choices, required=False, help_text=help_text)


def option_field(schema: dict[str, Any]) -> forms.Field:
    """A form's field for one property of an options object's JSON Schema. Numbers are typed as text."""
    common = {
        "initial": schema.get("default"),
        "help_text": schema.get("description", "").replace("`", ""),
        "required": False,
    }
    if "enum" in schema:
        return forms.ChoiceField(choices=[(choice, choice) for choice in schema["enum"]], **common)
    if schema.get("type") == "boolean":
        return forms.BooleanField(**common)
    if {"type": "boolean"} in schema.get("anyOf", []):
        return forms.ChoiceField(choices=[("", "unset"), ("true", "yes"), ("false", "no")], **common)
    return forms.CharField(**common)
