"""Benchmarks that are one graph, some of whose edges are hidden."""
