from collections.abc import Iterable
from typing import Any

from django import forms

from evalhub.benchmarks.forms import RenameForm
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import own_models
from evalhub.benchmarks.upload_forms import OneFile, UploadForm
from evalhub.scoring.models import MetricColumn
from metrics.base import Options
from metrics.errors import InputError
from metrics.model_policy import load_policy
from metrics.registry import metric_class

_OPTION = "option-"


class ScoresForm(UploadForm):
    title = "Import scores"
    introduction = "Scores that another tool computed become columns beside ours."

    file = OneFile(help_text="A table with id, system, metric and score. With no id, scores of whole systems.")
    lower_is_better = forms.CharField(required=False, help_text="The metrics where lower is better, comma-separated.")
    higher_is_better = forms.CharField(required=False, help_text="To correct a column in which lower counts as better.")
    missing = forms.CharField(
        required=False, max_length=200, help_text="Numbers that stand for a missing score, such as -999."
    )
    keep_outliers = forms.BooleanField(required=False, help_text="Take a score such as -999 as real.")
    replace = forms.BooleanField(required=False, help_text="Replace the stored scores that the file has rows for.")


def direction_field() -> forms.NullBooleanField:
    choices = [("", "as stored"), ("true", "higher"), ("false", "lower")]
    return forms.NullBooleanField(required=False, label="Better scores are", widget=forms.Select(choices=choices))


def direction_choice(higher_is_better: bool | None) -> str:
    return {True: "true", False: "false", None: ""}[higher_is_better]


class ImportedColumnForm(RenameForm):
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
            self.fields[_OPTION + option] = field
            value = shown.get(option, field.initial)
            if isinstance(value, bool) and isinstance(field, forms.ChoiceField):
                value = str(value).lower()
            self.initial[_OPTION + option] = value

    def clean(self) -> dict[str, Any]:
        changed = [name for name in self.changed_data if name.startswith(_OPTION)]
        options = {name.removeprefix(_OPTION): self.cleaned_data.get(name) for name in changed}
        return {"name": self.cleaned_data.get("name"), "options": options}


def edit_column_form(column: MetricColumn, data: Any) -> forms.Form:
    if not column.is_imported:
        return ComputedColumnForm(column, data)
    initial = {
        "name": column.name,
        "higher_is_better": direction_choice(column.higher_is_better),
        "uses_references": column.uses_references,
    }
    return ImportedColumnForm(data, initial=initial)


class ScoreForm(forms.Form):
    system = forms.ChoiceField()
    item = forms.CharField(required=False, max_length=200, help_text="Its id. Empty: a score of the whole system.")
    score = forms.FloatField(required=False, help_text="Empty: remove the score.")
    keep_outliers = forms.BooleanField(required=False, help_text="Take a score such as -999 as real.")

    def __init__(self, benchmark: Benchmark, data: Any) -> None:
        super().__init__(data)
        choices = [(f"{system.name}@v{system.version}", system.label) for system in benchmark.systems.all()]
        self.fields["system"] = forms.ChoiceField(choices=choices)


class ColumnForm(forms.Form):
    """A field for each of a metric's options. The options object does the checking."""

    column_name = forms.CharField(required=False, max_length=60, help_text="Needed to show one metric twice.")

    def __init__(self, options_type: type[Options], data: Any, own: Iterable[str]) -> None:
        super().__init__(data)
        for name, schema in options_type.model_json_schema()["properties"].items():
            self.fields[name] = option_field(schema)
        offer_only_allowed_models(self.fields, own)

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "column_name" and value != ""}


def offer_only_allowed_models(fields: dict[str, forms.Field], own: Iterable[str] = ()) -> None:
    policy = load_policy()
    local = list(dict.fromkeys([*own, *policy.allowed, *policy.folders]))
    remote = [model for endpoint in policy.endpoints.values() for model in endpoint.models]
    for name, field in fields.items():
        if name == "endpoint":
            choices = [("", "none: a local model"), *((key, key) for key in policy.endpoints)]
        elif name.endswith("model"):
            default = f"default: {field.initial}" if field.initial else "unset"
            choices = [("", default), *((key, key) for key in dict.fromkeys(local + remote * ("endpoint" in fields)))]
        else:
            continue
        purpose = "" if name in ("model", "endpoint") else f"{field.help_text} "
        fields[name] = forms.ChoiceField(
            choices=choices, required=False, help_text=f"{purpose}The server's operator lists these."
        )


def option_field(schema: dict[str, Any]) -> forms.Field:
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
