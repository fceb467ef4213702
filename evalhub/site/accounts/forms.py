from django import forms
from django.contrib.auth.forms import UserCreationForm

from evalhub.accounts.models import Role, User


class AccountForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": "Letters, digits and @ . + - _"}


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is the token for?")


class MemberForm(forms.Form):
    username = forms.CharField(required=False, help_text="Leave this empty to get an invitation link instead.")
    role = forms.ChoiceField(
        choices=Role.choices,
        help_text="Members see everything, upload, and run campaigns. Owners also change settings and references. "
        "Submitters get the sources, upload outputs and see corpus scores. Raters get only the open campaigns.",
    )
