"""DeLorean: decoding that alternates backward and forward passes over a soft text (Qin et al. 2020)."""
