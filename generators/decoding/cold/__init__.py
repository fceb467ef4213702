"""COLD: energy-based constrained decoding with Langevin dynamics (Qin, Welleck, Khashabi and Choi 2022)."""
