from django import template

from evalhub.common.figures import shown
from evalhub.common.wording import counted

register = template.Library()
register.filter("figure", shown)
register.filter("counted", counted)
register.filter("percent", lambda share: "–" if share is None else f"{share:.0%}")
