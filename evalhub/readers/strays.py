"""Numbers that do not belong among the other scores: a code for a missing one, such as -999, or a slip, such as 55.

One of them can reverse a ranking. It could also be real, so the user is asked, and nothing is dropped unasked.
"""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np

from evalhub.common.controls import option_aside
from metrics.arrays import Floats
from metrics.errors import InputError

from .parsed import RatingRow, ScoreRow
from .wording import quoted

# As survey tools write "no answer", "refused" and "does not apply".
_CODE = re.compile(r"-9|-?(?:9+[6-9]|77+|88+)")
_USUAL_TOPS = (5, 7, 10, 100)
# More distinct values than this are a part of the scale.
_MOST_STRAYS = 3
_FEWEST_TO_TELL = 10
_RARE = 0.05
# Up to this top a scale has steps. Above it, it may be a slider's.
_TOP_OF_STEPS = 10
_TOP_OF_SLIDERS = 100
_FEWEST_BESIDE_CODES = 3
# The usual code for "no answer" on a scale of one digit.
_SHORT_CODE = 9


def parse_missing(text: str) -> set[float]:
    """The numbers that the user says stand for a missing score, comma-separated."""
    try:
        codes = {float(part.replace("\N{MINUS SIGN}", "-")) for part in text.split(",") if part.strip()}
    except ValueError:
        codes = {math.nan}
    if not all(map(math.isfinite, codes)):
        raise InputError(f"{text!r} is not a list of numbers that stand for a missing score, such as -999,99.")
    return codes


def find_strays(scores: Floats, *, long_tail: bool) -> list[float]:
    """Error counts and metrics can have a long tail. There a score that is only high is taken as real."""
    values, counts = np.unique(scores, return_counts=True)
    strays = _codes(values, counts.astype(float)) or _lone_negatives(values)
    return strays if strays or long_tail else _above_the_scale(values, counts.astype(float))


def refuse_strays(
    file: str,
    name: str,
    rows: Sequence[RatingRow | ScoreRow],
    stored: Collection[float],
    *,
    long_tail: bool,
    if_real: str,
) -> None:
    """Check new rows together with the stored scores that stay. `if_real` says how the user keeps such a score."""
    scores = np.array([*(row.score for row in rows), *stored])
    strays = find_strays(scores, long_tail=long_tail)
    if not strays:
        return
    option = "--missing=" + ",".join(f"{stray:.15g}" for stray in strays)
    row = next((row for row in rows if row.score in strays), None)
    if row:
        culprit = f"{file}, line {row.line}: {row.score:.15g}"
        remedy = f"If it stands for a missing score, say so{option_aside(option)}."
    else:
        culprit = f"{file}: the stored score {strays[0]:.15g}"
        remedy = f"If it stands for a missing score, say so and replace it{option_aside(f'{option} --replace')}."
    raise InputError(f"{culprit} {lies_apart(name, scores, strays)} {remedy} If it is real, {if_real}.")


def lies_apart(name: str, scores: Floats, strays: Sequence[float]) -> str:
    """Completes a sentence that starts with a stray score."""
    others = scores[~np.isin(scores, strays)]
    return f"lies apart from the other scores of {quoted(name)}, which run from {others.min():g} to {others.max():g}."


def _codes(values: Floats, counts: Floats) -> list[float]:
    """Those that look like a code, and are over twice as far from zero as any other score."""
    is_code = np.array([value.is_integer() and bool(_CODE.fullmatch(f"{value:.0f}")) for value in values.tolist()])
    if is_code.all():
        return []
    others = values[~is_code]
    codes = values[is_code & (np.abs(values) > 2 * np.abs(others).max())]
    # 99 can be a slider's, and -9 a penalty.
    if others.max() > _TOP_OF_STEPS or counts[~is_code].sum() < _FEWEST_BESIDE_CODES:
        codes = codes[(codes < 0) | (codes > _TOP_OF_SLIDERS)]
    if others.max() <= 0:
        codes = codes[codes != -_SHORT_CODE]
    return list(codes.tolist())


def _lone_negatives(values: Floats) -> list[float]:
    """A scale around zero has about as many steps below it as above."""
    negatives = values[values < 0]
    if len(negatives) > _MOST_STRAYS or (negatives % 1).any():
        return []
    allowed = len(negatives) + 1 if 0 in values else len(negatives)
    return list(negatives.tolist()) if (values > 0).sum() > allowed else []


def _above_the_scale(values: Floats, counts: Floats) -> list[float]:
    """A few scores that a gap parts from a usual scale, which holds all the others."""
    if counts.sum() < _FEWEST_TO_TELL:
        return []
    for top in _USUAL_TOPS:
        above = values[values > top]
        if not 0 < len(above) <= _MOST_STRAYS or len(above) == len(values):
            continue
        # Above 100 no gap is needed, since a single such rating would have all of them ranked.
        is_apart = above.min() >= top + 2 or top == _USUAL_TOPS[-1]
        is_rare = counts[values > top].sum() <= max(_RARE * counts.sum(), 1)
        if is_apart and (is_rare or above.tolist() == [_SHORT_CODE]):
            return list(above.tolist())
    return []
