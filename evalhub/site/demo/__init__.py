"""A small benchmark for trying evalhub out: rewriting informal English formally.

A language model wrote its sources and references, and our generators its outputs. They show how the platform works,
and are no evidence about any system or metric.
"""

from pathlib import Path

ITEMS = Path(__file__).with_name("items.jsonl")
# Stored, so that the demo needs no model. `evalhub reproduce DATA --tables demo` writes this file anew.
RUNS = Path(__file__).with_name("runs.jsonl")
