"""A model's verdicts must never be stored or counted as people's."""

import re
from collections.abc import Iterable

from metrics.errors import InputError

from .parsed import Caution
from .table import Table
from .wording import listed, quoted

# Claude is also a person's name, so it needs a version.
_MODEL = re.compile(
    r"gpt[-_ ]?(\d|oss)|chatgpt|davinci|alpaca_eval|(claude|gemini|gemma|llama|mi[sx]tral|qwen|prometheus)"
    r"[-_ ]?(v?\d|pro|flash|opus|sonnet|haiku|instant|large)|deepseek|\bllm(\b|_)",
    re.IGNORECASE,
)


def names_a_model(judge: str) -> bool:
    """Whether a judge's name is plainly a language model's."""
    return _MODEL.search(judge) is not None


def machine_refusal(table: Table, row: int, judge: str, advice: str = "") -> InputError:
    """The refusal of a row that a model judged."""
    return table.refusal(
        row,
        f"this verdict is by the model {quoted(judge)}. Ratings and preferences are stored and counted as people's, "
        f"so a model's are not imported. {advice or 'Keep only the rows that people judged.'}",
    )


def caution_against_models(table: Table, raters: Iterable[str]) -> None:
    """In a table of the user's own, a name is too little to refuse on."""
    if models := sorted(filter(names_a_model, set(raters))):
        caution = f"Raters count as people, but some are named like a model: {listed(models)}. Leave a model out."
        table.remarks.append(Caution(caution))
