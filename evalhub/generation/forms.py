from inspect import getdoc
from typing import Any

from django import forms

from evalhub.console import comma_separated
from evalhub.generation.runs import swept
from evalhub.scoring.forms import offer_only_allowed_models, option_field
from generators.recipe import CHOICES, Settings, constraints_in, default_settings
from generators.registry import constraint_class, constraint_names, generator_class, generator_names
from generators.tasks import TASKS, Item, Problem, find_task

_PARTS = {"source": "Source", "left": "Text before", "right": "Text after", "keywords": "Keywords, comma-separated"}


class ChoiceForm(forms.Form):
    """What decides which options there are, and their defaults."""

    generator = forms.ChoiceField(choices=lambda: [(name, generator_class(name).title) for name in generator_names()])
    task = forms.ChoiceField(choices=[(name, name) for name in TASKS])
    preset = forms.ChoiceField(choices=[(name, name) for name in ("fast", "paper")])
    constraints = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "the task's own"}))

    @property
    def constraint_names(self) -> str:
        return ", ".join(constraint_names())


class RecipeForm(forms.Form):
    """A field for each option of a generator and of its constraints. The options objects do the checking."""

    seed = forms.IntegerField(initial=0, min_value=0)

    def __init__(self, data: Any, generator: str, chosen: Settings, earlier: Settings, own_models: list[str]) -> None:
        super().__init__(data)
        self.generator, self.defaults = generator, default_settings(generator, chosen)
        kind, self.task = generator_class(generator), find_task(self.defaults["task"])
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
            offer_only_allowed_models(fields, own_models)
            self.fields |= {prefix + name: field for name, field in fields.items()}
        self.initial.update({key: value for key, value in earlier.items() if key in self.defaults})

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

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        shown = {field.name for field in self.model_fields()}
        rest = [field for field in self if self._is_option(field.name) and field.name not in shown]
        return [
            (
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


class RunForm(RecipeForm, SystemFields):
    limit = forms.IntegerField(required=False, min_value=1, help_text="Only the first so many items.")
    field_order = ["system", "limit", "seed"]


class TrialForm(RecipeForm):
    def ask_for_input(self, example: Problem) -> None:
        for part in self.task.inputs:
            widget = forms.Textarea({"rows": 2})
            self.fields[part] = forms.CharField(
                label=_PARTS[part], initial=example.parts[part], max_length=10_000, widget=widget
            )
        self.order_fields(list(self.task.inputs))

    def item(self) -> Item:
        texts = {part: self.cleaned_data.get(part, "") for part in _PARTS}
        return Item(texts.pop("source"), comma_separated(texts.pop("keywords")), texts)
