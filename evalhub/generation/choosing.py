"""Forms whose fields depend on a choice, such as that of the generator.

The choice and the fields are sent together, with a note of what the fields were drawn for. So nothing that was typed
is lost when the choice changes, and nothing runs with values other than those that the page showed.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from django import forms
from django.http import HttpRequest
from pydantic import BaseModel, ValidationError

from metrics.errors import InputError

# As a page holds them: a tick, or a text.
Values = dict[str, bool | str]


class Draft(BaseModel):
    """The state of a form, which the page sends back in a hidden field."""

    choice: dict[str, str]
    # What the user has set, also for fields of an earlier choice, which may come back.
    typed: Values = {}


class Group(NamedTuple):
    """Fields that fold away."""

    title: str
    fields: list[forms.BoundField]
    is_open: bool


class ChosenForm(forms.Form):
    """A subclass adds the fields for `draft.choice`, and then calls `show_typed`."""

    choice_form: type[forms.Form]

    def __init__(self, data: Mapping[str, Any] | None, draft: Draft) -> None:
        super().__init__(data)
        self.draft = draft
        # By option. An empty list of models stands for its default.
        self.defaults: dict[str, Any] = {}
        self.controls = self.choice_form(initial=draft.choice)
        # Why a choice was not taken, or a run not started.
        self.problem = ""

    def show_typed(self) -> None:
        """Start each field with what the user typed, if it can hold that, and otherwise with its default."""
        for name, value in self.draft.typed.items():
            if name in self.fields and _can_hold(self.fields[name], value):
                self.initial[name] = value
        for name, field in self.fields.items():
            self.initial[name] = _on_page(field, self.initial.get(name, field.initial))

    def differences(self, values: Mapping[str, Any]) -> Values:
        """Those of the values that differ from what its fields start with."""
        shown = {name: _on_page(self.fields[name], value) for name, value in values.items() if name in self.fields}
        return {name: value for name, value in shown.items() if value != self.initial[name]}

    def group(self, title: str, fields: list[forms.BoundField]) -> Group:
        """It starts open if the user has set one of its fields, or one has an error."""
        is_open = any(field.name in self.draft.typed or field.errors for field in fields)
        return Group(title, fields, is_open)

    def agrees_with(self, earlier: "ChosenForm") -> bool:
        """Whether all that the earlier form showed still holds, and nothing more must be filled in."""
        for name, value in earlier.initial.items():
            if self.initial.get(name) != value:
                return False
            if value == "" and self.defaults.get(name) != earlier.defaults.get(name):
                return False
        return all(name in earlier.fields for name, field in self.fields.items() if field.required)


FormT = TypeVar("FormT", bound=ChosenForm)


def follow_choice(
    request: HttpRequest, build: Callable[[Mapping[str, Any] | None, Draft], FormT], start: Draft
) -> FormT:
    """The form for this request. It is bound, and so can be valid, only if the user has asked to run what it shows."""
    if request.method != "POST":
        return build(None, start)
    drawn = _drawn_for(request, start)
    posted = build(request.POST, drawn)
    posted_values = {field.name: field.data for field in posted if field.data is not None}
    typed = drawn.typed | posted.differences(posted_values)
    posted_choice = {key: request.POST.get(key, value) for key, value in drawn.choice.items()}
    shown = Draft(choice=drawn.choice, typed=typed)
    wanted = Draft(choice=posted_choice, typed=typed)

    # "enter" is the key in a text field. It applies a new choice if there is one, and otherwise runs.
    pressed = request.POST.get("pressed", "run")
    if wanted == shown and pressed != "choose":
        return build(request.POST, shown)
    earlier = build(None, shown)
    try:
        form = build(None, wanted)
    except InputError as error:
        earlier.controls = earlier.choice_form(initial=wanted.choice)
        earlier.problem = str(error)
        return earlier
    if pressed == "run":
        if form.agrees_with(earlier):
            return build(form.initial, wanted)
        form.problem = "Nothing has started, because your choice has changed the options below. Check them first."
    return form


def _drawn_for(request: HttpRequest, start: Draft) -> Draft:
    """The draft for which the posted page was drawn, or `start` if it sent none that fits."""
    try:
        drawn = Draft.model_validate_json(request.POST.get("draft", ""))
    except ValidationError:
        return start
    return drawn if drawn.choice.keys() == start.choice.keys() else start


def _on_page(field: forms.Field, value: Any) -> bool | str:
    """The value as the field's control holds it."""
    if isinstance(field, forms.BooleanField):
        return bool(value)
    if isinstance(value, bool):
        return str(value).lower()
    # Browsers send a line break as two characters.
    return "" if value is None else str(value).replace("\r\n", "\n")


def _can_hold(field: forms.Field, value: bool | str) -> bool:
    if isinstance(field, forms.ChoiceField):
        return field.valid_value(value)
    return isinstance(field, forms.BooleanField) == isinstance(value, bool)
