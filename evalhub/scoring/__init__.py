"""A text benchmark's metric columns: adding them, queueing and storing their scores, and importing others' scores."""
