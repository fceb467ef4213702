"""Filters that only the reports' templates load."""
