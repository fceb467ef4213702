"""A small benchmark for trying evalhub out: rewriting informal English formally.

The demo's texts are model-written: a language model wrote the sources, the references and the outputs of the
`model-written` system. They show how the platform works, and are no evidence about any system or metric.
"""
