"""The models that decoders run, and the soft sequences that they pass to them."""
