from collections.abc import Iterable
from typing import Any

from django import forms

from evalhub.benchmarks.upload_pages import OneFile, UploadForm
from metrics.base import Options
from metrics.model_policy import load_policy


class ScoresForm(UploadForm):
    title = "Import scores"
    introduction = "Scores that another tool computed become columns beside ours."

    file = OneFile(help_text="A table with id, system, metric and score. With no id, scores of whole systems.")
    lower_is_better = forms.CharField(required=False, help_text="The metrics where lower is better, comma-separated.")
    replace = forms.BooleanField(required=False, help_text="Replace a system's earlier scores of the same name.")


class ColumnForm(forms.Form):
    """A field for each of a metric's options. The options object does the checking."""

    column_name = forms.CharField(required=False, max_length=60, help_text="Needed to show one metric twice.")

    def __init__(self, options_type: type[Options], data: Any, own_models: Iterable[str]) -> None:
        super().__init__(data)
        for name, schema in options_type.model_json_schema()["properties"].items():
            self.fields[name] = option_field(schema)
        offer_only_allowed_models(self.fields, own_models)

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "column_name" and value != ""}


def offer_only_allowed_models(fields: dict[str, forms.Field], own: Iterable[str] = ()) -> None:
    policy = load_policy()
    local = [*own, *policy.allowed, *policy.folders]
    remote = [model for endpoint in policy.endpoints.values() for model in endpoint.models]
    for name, field in fields.items():
        if name == "endpoint":
            choices = [("", "none: a local model"), *((key, key) for key in policy.endpoints)]
        elif name.endswith("model"):
            default = f"default: {field.initial}" if field.initial else "unset"
            choices = [("", default), *((key, key) for key in local + remote * ("endpoint" in fields))]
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
