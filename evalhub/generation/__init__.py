"""Runs of generators: starting, resuming, listing and correcting them, for every kind of benchmark that has any."""
