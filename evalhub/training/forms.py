"""The forms that start a training and a trajectory."""

from collections.abc import Iterable, Sequence
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.upload_forms import OneFile
from evalhub.generation.choosing import Group
from evalhub.readers import MAX_TEXT_CHARACTERS
from evalhub.scoring.forms import option_field
from evalhub.training.base_models import offered_models
from evalhub.training.kinds import AnyKind
from metrics.model_policy import load_policy


class TrainingForm(forms.Form):
    """A field for each of one kind's options. One that is left empty has its default, or follows the preset."""

    name = forms.CharField(max_length=60, help_text="Generators and metrics will know the model by this name.")

    def __init__(
        self,
        benchmark: Benchmark,
        kind: AnyKind,
        data: QueryDict | None,
        files: "MultiValueDict[str, UploadedFile[bytes]] | None",
    ) -> None:
        super().__init__(data, files)
        self.kind = kind
        self.fields["file"] = OneFile(label=kind.examples_title, help_text=kind.file_help)
        for option, schema in kind.options_type.model_json_schema()["properties"].items():
            field = option_field(schema)
            default = kind.default_text(option)
            if option in kind.model_options:
                field = _list_field(field, offered_models(benchmark, kind, option), default)
            elif "enum" in schema:
                field = _list_field(field, schema["enum"], default)
            elif isinstance(field, forms.CharField):
                field.widget.attrs["placeholder"] = default
                field.initial = None
            field.required = kind.options_type.model_fields[option].is_required()
            self.fields[option] = field

    def main_fields(self) -> list[forms.BoundField]:
        """Those that are not folded away."""
        return [self[name] for name in ("name", "file", *self.kind.main_options)]

    def groups(self) -> list[Group]:
        """After a refusal, those in which something was set stay open."""
        groups = []
        for title, options in self.kind.option_groups():
            is_open = self.is_bound and any(option in self.changed_data for option in options)
            groups.append(Group(title, [self[option] for option in options], is_open))
        return groups

    def settings(self) -> dict[str, Any]:
        """The options that were filled in. The options object does the checking."""
        options = self.kind.options_type.model_fields
        return {name: value for name, value in self.cleaned_data.items() if name in options and value != ""}


def _list_field(field: forms.Field, values: Sequence[str], default: str) -> forms.ChoiceField:
    empty = f"default: {default}" if default else "unset"
    choices = [("", empty), *((value, value) for value in values)]
    return forms.ChoiceField(choices=choices, help_text=field.help_text)


class TrajectoryForm(forms.Form):
    """One document to draw, or two to align."""

    first = forms.CharField(
        label="Document",
        max_length=MAX_TEXT_CHARACTERS,
        widget=forms.Textarea({"rows": 6}),
        help_text="Its path is drawn sentence by sentence.",
    )
    second = forms.CharField(
        label="Another, to align it with",
        required=False,
        max_length=MAX_TEXT_CHARACTERS,
        widget=forms.Textarea({"rows": 6}),
        help_text="Leave it empty to draw the first alone.",
    )

    def __init__(self, data: QueryDict | None, own_models: Iterable[str], initial: dict[str, str]) -> None:
        super().__init__(data, initial=initial)
        self.models = [*own_models, *load_policy().folders]
        self.fields["model"] = forms.ChoiceField(
            choices=[(name, name) for name in self.models], help_text="This Time Control model encodes the sentences."
        )
        self.order_fields(["model"])
