"""Known formats of ratings, preferences and scores: a module for each tool, and its line here."""

from ..description import KnownFormat
from . import alpaca_eval, appraise, crowdflower, google_forms, label_studio, lmsys, mqm, mturk, qualtrics

FORMATS: tuple[KnownFormat, ...] = (
    mqm.ERRORS,
    mqm.AVERAGES,
    appraise.SCORES,
    label_studio.TASKS,
    label_studio.ANNOTATIONS,
    qualtrics.RESPONSES,
    mturk.BATCH,
    crowdflower.FULL_REPORT,
    lmsys.MT_BENCH_VOTES,
    lmsys.BATTLES,
    lmsys.MODEL_BATTLES,
    lmsys.FLAGGED_BATTLES,
    lmsys.MODEL_GRADES,
    lmsys.MODEL_PAIRS,
    lmsys.MODEL_GAMES,
    alpaca_eval.ANNOTATIONS,
    google_forms.RESPONSES,
)
