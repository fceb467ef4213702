"""The forms for a new account, a new token and a new member."""

from django import forms
from django.contrib.auth.forms import UserCreationForm

from evalhub.accounts.models import Role, User


class AccountForm(UserCreationForm):  # type: ignore[type-arg]
    """For someone who follows an invitation without an account."""

    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": "Use letters, digits and the signs @ . + - and _."}


class TokenForm(forms.Form):
    """A token needs only a name to be told from the account's others."""

    name = forms.CharField(max_length=100, label="What is the token for?", help_text="It is listed under this name.")


class MemberForm(forms.Form):
    """Gives an account a role, or makes an invitation to one."""

    username = forms.CharField(required=False, help_text="Leave this empty to get an invitation link instead.")
    role = forms.ChoiceField(
        choices=Role.choices,
        help_text="Members see everything, upload, and run campaigns. Owners also change settings and references. "
        "Submitters get the sources, upload outputs and see corpus scores. Raters get only the open campaigns.",
    )
