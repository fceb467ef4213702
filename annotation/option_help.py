"""The help of options that a page, an endpoint and a command share. The command line reads it without Django."""

POOL = "The raters join this pool, which has columns of its own. By default, it is named after the file."
SCALE = (
    "Give the scale's ends, such as 1:5, or say relative or unbounded to have the ratings ranked. "
    "By default, the scale is judged from the ratings."
)
MISSING = "These numbers stand for a missing rating, such as -999,99."
LOWER_IS_BETTER = "Say whether lower ratings are better. By default, it stays as stored, or else higher ones are."
REPLACE_RATING = "Replace a rater's stored rating of the same output."
REPLACE_PREFERENCE = "Replace a rater's stored choice between the same outputs."

STATE = "Resume, pause or close the campaign."
BUDGET = "A find-best campaign stops after so many ratings, not counting checks."
STOP_WHEN_SETTLED = "Say whether a find-best campaign stops once more ratings would change little."

STANDARDISED = "Say whether the pool also has columns that are standardised for each rater."
REASON = "This reason for the exclusion goes into the methods paragraph."
WORKER_IDS = "Give the raters' own ids, and not only their pseudonyms."
WITH_EXCLUDED = "Keep excluded raters' answers, and mark them."
