"""Each method's algorithm."""
