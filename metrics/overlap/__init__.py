"""Content-overlap metrics, counted by compiled kernels on integer arrays."""
