"""Intervals, rankings and correlations: pure functions on arrays, in which NaN means missing and never zero."""
