from collections.abc import Mapping, Sequence
from contextlib import suppress
from inspect import getdoc
from typing import Any

from django import forms

from evalhub.common.console import comma_separated
from evalhub.generation.choosing import ChosenForm, Draft, Group
from evalhub.generation.forms import SystemFields
from evalhub.scoring.forms import offer_only_allowed_models, option_field
from generators.recipe import CHOICES, Settings, constraints_in, default_settings
from generators.registry import constraint_class, constraint_names, generator_class, generator_names
from generators.tasks import TASKS, Item, Problem, find_task
from metrics.errors import InputError

_PARTS = {"source": "Source", "left": "Text before", "right": "Text after", "keywords": "Keywords, comma-separated"}


def _presets() -> list[tuple[str, str]]:
    names = dict.fromkeys(preset for name in generator_names() for preset in generator_class(name).presets)
    return [(name, name) for name in names]


class ChoiceForm(forms.Form):
    """What decides which options there are, and their defaults."""

    generator = forms.ChoiceField(choices=lambda: [(name, generator_class(name).title) for name in generator_names()])
    task = forms.ChoiceField(choices=[(name, name) for name in TASKS])
    preset = forms.ChoiceField(choices=_presets)
    constraints = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "the task's own"}))


class RecipeForm(ChosenForm):
    """A field for each option of a generator and of its constraints. The options objects do the checking."""

    seed = forms.IntegerField(initial=0, min_value=0)

    choice_form = ChoiceForm

    def __init__(self, data: Mapping[str, Any] | None, draft: Draft, models: Sequence[str], example: Item) -> None:
        """`models` are offered beside the operator's."""
        super().__init__(data, draft)
        self.generator = draft.choice["generator"]
        # With no constraints named, they are the task's.
        chosen = {key: draft.choice[key] for key in CHOICES if draft.choice[key].strip()}
        self.defaults = default_settings(self.generator, chosen)
        self.task = find_task(self.defaults["task"])
        kind = generator_class(self.generator)
        self.title, self.about = kind.title, getdoc(kind)
        names = constraints_in(self.defaults["constraints"])
        self._owners = {"": kind} | {f"{name}.": constraint_class(name) for name in names}
        for prefix, owner in self._owners.items():
            fields = {}
            for name, schema in owner.options_type.model_json_schema()["properties"].items():
                fields[name] = option_field(schema | {"default": self.defaults[prefix + name]})
                fields[name].label = name.replace("_", " ").capitalize()
            if "prompt" in fields:
                fields["prompt"].widget, fields["prompt"].strip = forms.Textarea({"rows": 3}), False  # type: ignore[attr-defined]
            offer_only_allowed_models(fields, models)
            self.fields |= {prefix + name: field for name, field in fields.items()}
        self.add_inputs(example)
        self.show_typed()

    def add_inputs(self, example: Item) -> None:
        """A run takes its inputs from the benchmark."""

    def task_note(self) -> str:
        return (
            f"Task: {self.task.description} Constraints: {self.defaults['constraints'] or 'none'}. "
            f"You can choose among {', '.join(constraint_names())}, and any metric."
        )

    def _is_option(self, name: str) -> bool:
        return name in self.defaults

    def own_fields(self) -> list[forms.BoundField]:
        return [field for field in self if not self._is_option(field.name)]

    def model_fields(self) -> list[forms.BoundField]:
        """These stand in the open, since most methods need a helper."""
        found = [
            field
            for field in self
            if self._is_option(field.name) and field.name.endswith(("model", "endpoint", "label", ".words"))
        ]
        for field in found:
            field.label = field.name.replace("_", " ").replace(".", ": ").capitalize()
        return found

    def groups(self) -> list[Group]:
        shown = {field.name for field in self.model_fields()}
        rest = [field for field in self if self._is_option(field.name) and field.name not in shown]
        return [
            self.group(
                f"Constraint {prefix[:-1]}" if prefix else f"Options of {self.title}",
                [f for f in rest if f.name.rpartition(".")[0] == prefix[:-1]],
            )
            for prefix in self._owners
        ]

    def settings(self) -> Settings:
        values = {name: value for name, value in self.cleaned_data.items() if self._is_option(name)}
        if "prompt" in values:
            values["prompt"] = values["prompt"].replace("\r\n", "\n")
        chosen = {key: self.defaults[key] or "none" for key in CHOICES}
        return chosen | {name: value for name, value in values.items() if value != "" or not name.endswith("model")}


class RunForm(RecipeForm, SystemFields):
    limit = forms.IntegerField(required=False, min_value=1, help_text="Only the first so many items.")
    field_order = ["system", "limit", "seed"]


class TrialForm(RecipeForm):
    def add_inputs(self, example: Item) -> None:
        problem = Problem()
        with suppress(InputError):
            problem = self.task.pose(example)
        for part in self.task.inputs:
            widget = forms.Textarea({"rows": 2})
            self.fields[part] = forms.CharField(
                label=_PARTS[part], initial=problem.parts[part], max_length=10_000, widget=widget
            )
        self.order_fields(list(self.task.inputs))

    def item(self) -> Item:
        texts = {part: self.cleaned_data.get(part, "") for part in _PARTS}
        return Item(texts.pop("source"), comma_separated(texts.pop("keywords")), texts)
