"""The reports' pages. With `format` in its address, each is a file."""
