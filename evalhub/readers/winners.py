"""The words by which files say which of two outputs won."""

# The first output's share of the win. Digits are left out: 1 is the first text in some files, and the second in others.
SCORES_BY_WORD = dict.fromkeys(("a", "systema", "modela", "left", "first"), 1.0)
SCORES_BY_WORD |= dict.fromkeys(("b", "systemb", "modelb", "right", "second"), 0.0)
SCORES_BY_WORD |= dict.fromkeys(("tie", "draw", "equal", "tie(bothbad)", "bothbad"), 0.5)
