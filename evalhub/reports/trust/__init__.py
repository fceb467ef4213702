"""Which metric to trust, and what a trusted one can do."""
