"""The decoding methods.

A method with an algorithm of its own is a package of three modules, each of which imports only those before it:
`options`, `algorithm` and `generator`. Only `algorithm` imports torch, and `generator` loads it when it first decodes.
"""
