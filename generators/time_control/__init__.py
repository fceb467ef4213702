"""Time Control (Wang et al. 2022): long documents, planned along a Brownian bridge.

1. `encoder` learns to map each sentence to a latent, so that a document's path resembles a Brownian bridge.
2. `decoder` fine-tunes a language model to write each sentence given its latent.
3. `planner` samples a new path, and `writing` decodes a sentence for each of its points.

`training` runs the first two steps, and `generators` the third.
"""
