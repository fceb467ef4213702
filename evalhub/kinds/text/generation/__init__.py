"""Writing outputs with the built-in generators of text."""
