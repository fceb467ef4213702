"""Ratings and preferences that were collected elsewhere."""
