"""Highlighting where two outputs differ."""

from collections.abc import Iterable

from django import template
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString

register = template.Library()


@register.filter
def mark_differences(stretches: Iterable[tuple[str, bool]]) -> SafeString:
    """Join an output's stretches of text, and mark those that differ from the other output.

    A loop in the template would add white space, which shows in an output.
    """
    pieces = [format_html("<mark>{}</mark>", text) if differs else escape(text) for text, differs in stretches]
    return format_html_join("", "{}", ([piece] for piece in pieces))
