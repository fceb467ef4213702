"""The pages, endpoints and commands that every kind of benchmark has."""
