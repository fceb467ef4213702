"""Benchmarks whose items are texts."""
