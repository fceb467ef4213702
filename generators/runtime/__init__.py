"""The models that decoders run, and the soft sequences that they pass to them. Its modules import torch.

A comment such as [sequence, position, token] names a tensor's axes.
"""
