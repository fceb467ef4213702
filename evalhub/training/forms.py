from collections.abc import Iterable
from typing import Any

from django import forms

from evalhub.benchmarks.upload_forms import OneFile
from evalhub.readers import MAX_TEXT_CHARACTERS
from evalhub.scoring.forms import offer_only_allowed_models, option_field
from generators.time_control.options import KINDS, TimeControlOptions
from metrics.model_policy import load_policy

_KINDS = {
    "time-control": "Time Control",
    "document-lm": "Baseline: the decoder without latents",
    "ilm": "Baseline: ILM",
}


def _default_of(option: str) -> str:
    """Under either preset, since the page stays as it is when one is chosen."""
    small = getattr(TimeControlOptions.model_validate({}), option)
    paper = getattr(TimeControlOptions.model_validate({"preset": "paper"}), option)
    return str(small) if small == paper or option == "preset" else f"{small}, or {paper} with the preset paper"


class TrainingForm(forms.Form):
    """A field for each option. One that is left empty follows the preset."""

    name = forms.CharField(max_length=60, help_text="What generators and metrics will know it by.")
    file = OneFile(
        label="Documents",
        help_text="A table with text, or with sentences and perhaps sections or speakers. "
        "Or plain text with an empty line between documents, or a zip with a file for each.",
    )
    kind = forms.ChoiceField(choices=list(_KINDS.items()))

    def __init__(self, *data: Any) -> None:
        super().__init__(*data)
        schemas = TimeControlOptions.model_json_schema()["properties"]
        self._options = {name: option_field(schema) for name, schema in schemas.items()}
        offer_only_allowed_models(self._options)
        for name, field in self._options.items():
            if isinstance(field, forms.CharField):
                field.widget.attrs["placeholder"] = _default_of(name)
                field.initial = None
            elif isinstance(field, forms.ChoiceField):
                others = [(value, label) for value, label in field.choices if value]  # type: ignore[misc, union-attr]
                field.choices = [("", f"default: {_default_of(name)}"), *others]
                field.initial = None
        self.fields |= self._options

    def clean(self) -> None:
        kind = self.cleaned_data.get("kind", "time-control")
        unused = [name for name in self.changed_data if name in self._options and name not in KINDS[kind].model_fields]
        if unused:
            labels = ", ".join(str(self[name].label) for name in unused)
            raise forms.ValidationError(
                f"A baseline has no encoder. Undo these options, or choose Time Control: {labels}."
            )

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        shared = KINDS["ilm"].model_fields
        return [
            ("", [field for field in self if field.name not in self._options]),
            ("Options of Time Control's encoder", [self[name] for name in self._options if name not in shared]),
            ("Options of the decoder and the split", [self[name] for name in shared]),
        ]

    def settings(self) -> dict[str, Any]:
        names = KINDS[self.cleaned_data["kind"]].model_fields
        return {name: value for name, value in self.cleaned_data.items() if name in names and value != ""}


class TrajectoryForm(forms.Form):
    model = forms.ChoiceField(help_text="A Time Control model.")
    first = forms.CharField(label="Document", max_length=MAX_TEXT_CHARACTERS, widget=forms.Textarea({"rows": 6}))
    second = forms.CharField(
        label="Another, to align it with",
        required=False,
        max_length=MAX_TEXT_CHARACTERS,
        widget=forms.Textarea({"rows": 6}),
    )

    def __init__(self, data: Any, own: Iterable[str], initial: dict[str, str]) -> None:
        super().__init__(data, initial=initial)
        self.models = [*own, *load_policy().folders]
        self.fields["model"].choices = [(name, name) for name in self.models]  # type: ignore[attr-defined]

    def texts(self) -> list[str]:
        return list(filter(None, [self.cleaned_data["first"], self.cleaned_data["second"]]))
