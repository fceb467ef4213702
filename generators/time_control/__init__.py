"""Time Control (Wang et al. 2022): long documents, planned along a Brownian bridge."""
