"""Filters that show numbers as the commands do."""

from django import template

from evalhub.common.figures import shown
from evalhub.common.wording import counted

register = template.Library()
register.filter("figure", shown)
register.filter("counted", counted)


@register.filter
def percent(share: float | None) -> str:
    """A share from 0 to 1 in whole percent, or a dash."""
    return "–" if share is None else f"{share:.0%}"
