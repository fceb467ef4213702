"""Relaxed decoding: decoding as continuous optimisation (Hoang, Haffari and Cohn 2017)."""
