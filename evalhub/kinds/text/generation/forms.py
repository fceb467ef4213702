"""The forms that start a text generator, on the benchmark's items or on one that is typed in."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from inspect import getdoc
from typing import Any

from django import forms
from pydantic import BaseModel

from evalhub.common.console import comma_separated
from evalhub.generation.choosing import ChosenForm, Draft, Group
from evalhub.generation.forms import SystemFields, seed_field
from evalhub.scoring.forms import offer_only_allowed_models, option_field
from generators.recipe import CHOICES, Settings, constraints_in, default_settings
from generators.registry import constraint_class, constraint_names, generator_class, generator_names
from generators.tasks import TASKS, Item, Problem, find_task
from metrics.errors import InputError

_INPUT_LABELS = {
    "source": "Source",
    "left": "Text before",
    "right": "Text after",
    "keywords": "Keywords, comma-separated",
}
_INPUT_HELP = {
    "source": "The generator rewrites or continues this text.",
    "left": "This text stands before the gap to fill.",
    "right": "This text stands after the gap to fill.",
    "keywords": "The output must hold these words.",
}
_LONGEST_INPUT = 10_000
# The options whose names end so are not folded away.
_PROMINENT_ENDINGS = ("model", "endpoint", "label", ".words")


def _generators() -> list[tuple[str, str]]:
    return [(name, generator_class(name).title) for name in generator_names()]


def _presets() -> list[tuple[str, str]]:
    names = dict.fromkeys(preset for name in generator_names() for preset in generator_class(name).presets)
    return [(name, name) for name in names]


class ChoiceForm(forms.Form):
    """What decides which options there are, and their defaults."""

    generator = forms.ChoiceField(choices=_generators, help_text="This method writes the outputs.")
    task = forms.ChoiceField(
        choices=[(name, name) for name in TASKS], help_text="It chooses the prompt and constraints."
    )
    preset = forms.ChoiceField(choices=_presets, help_text="It chooses the options' defaults.")
    constraints = forms.CharField(
        required=False,
        widget=forms.TextInput({"placeholder": "the task's own"}),
        help_text="Name those that the outputs must meet, comma-separated.",
    )


class RecipeForm(ChosenForm):
    """A field for each option of a generator and of its constraints. The options objects do the checking."""

    seed = seed_field()

    choice_form = ChoiceForm

    def __init__(self, data: Mapping[str, Any] | None, draft: Draft, models: Sequence[str], example: Item) -> None:
        """`models` are offered beside the operator's."""
        super().__init__(data, draft)
        self.generator = draft.choice["generator"]
        # With no constraints named, they are the task's.
        chosen = {key: draft.choice[key] for key in CHOICES if draft.choice[key].strip()}
        self.defaults = default_settings(self.generator, chosen)
        self.task = find_task(self.defaults["task"])
        generator_type = generator_class(self.generator)
        self.title = generator_type.title
        self.about = getdoc(generator_type)
        self._constraints = list(dict.fromkeys(constraints_in(self.defaults["constraints"])))

        self._add_options("", generator_type.options_type, models)
        for name in self._constraints:
            self._add_options(f"{name}.", constraint_class(name).options_type, models)
        self.add_inputs(example)
        self.show_typed()

    def _add_options(self, prefix: str, options_type: type[BaseModel], models: Sequence[str]) -> None:
        fields = {}
        for name, schema in options_type.model_json_schema()["properties"].items():
            field = option_field(schema | {"default": self.defaults[prefix + name]})
            field.label = name.replace("_", " ").capitalize()
            if name == "prompt" and isinstance(field, forms.CharField):
                field.widget = forms.Textarea({"rows": 3})
                # A blank at its end is part of what the model reads.
                field.strip = False
            fields[name] = field
        offer_only_allowed_models(fields, models)
        self.fields |= {prefix + name: field for name, field in fields.items()}

    def add_inputs(self, example: Item) -> None:
        """A run takes its inputs from the benchmark."""

    def task_note(self) -> str:
        """What the page says under the choice."""
        return (
            f"Task: {self.task.description} Constraints: {self.defaults['constraints'] or 'none'}. "
            f"You can choose among {', '.join(constraint_names())}, and any metric."
        )

    def _is_option(self, name: str) -> bool:
        return name in self.defaults

    def own_fields(self) -> list[forms.BoundField]:
        """Those that are no options, such as the seed and the inputs."""
        return [field for field in self if not self._is_option(field.name)]

    def model_fields(self) -> list[forms.BoundField]:
        """These stand in the open, since most methods need a helper."""
        found = [field for field in self if self._is_option(field.name) and field.name.endswith(_PROMINENT_ENDINGS)]
        for field in found:
            field.label = field.name.replace("_", " ").replace(".", ": ").capitalize()
        return found

    def groups(self) -> list[Group]:
        """The other options: the generator's, and then each constraint's."""
        shown = {field.name for field in self.model_fields()}
        rest = [field for field in self if self._is_option(field.name) and field.name not in shown]

        def with_prefix(prefix: str) -> list[forms.BoundField]:
            return [field for field in rest if field.name.rpartition(".")[0] == prefix]

        groups = [self.group(f"Options of {self.title}", with_prefix(""))]
        groups += [self.group(f"Constraint {name}", with_prefix(name)) for name in self._constraints]
        return groups

    def settings(self) -> Settings:
        """The choice and the options of a valid form. A model that was left empty keeps its default."""
        values = {name: value for name, value in self.cleaned_data.items() if self._is_option(name)}
        if "prompt" in values:
            values["prompt"] = values["prompt"].replace("\r\n", "\n")
        chosen = {key: self.defaults[key] or "none" for key in CHOICES}
        return chosen | {name: value for name, value in values.items() if value != "" or not name.endswith("model")}


class RunForm(RecipeForm, SystemFields):
    """For a run over the benchmark's items."""

    limit = forms.IntegerField(required=False, min_value=1, help_text="Write outputs for only the first so many items.")
    field_order = ["system", "limit", "seed"]


class TrialForm(RecipeForm):
    """For the playground, where one item is typed in."""

    def add_inputs(self, example: Item) -> None:
        """They start with the example's texts, if it suits the task."""
        problem = Problem()
        with suppress(InputError):
            problem = self.task.make_problem(example)
        for part in self.task.inputs:
            self.fields[part] = forms.CharField(
                label=_INPUT_LABELS[part],
                help_text=_INPUT_HELP[part],
                initial=problem.parts[part],
                max_length=_LONGEST_INPUT,
                widget=forms.Textarea({"rows": 2}),
            )
        self.order_fields(list(self.task.inputs))

    def item(self) -> Item:
        """What was typed into a valid form."""
        texts = {part: self.cleaned_data.get(part, "") for part in _INPUT_LABELS}
        context = {"left": texts["left"], "right": texts["right"]}
        return Item(texts["source"], comma_separated(texts["keywords"]), context)
