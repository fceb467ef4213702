"""FUDGE: controlled generation with future discriminators (Yang and Klein 2021)."""
