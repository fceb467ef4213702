"""MuCoCO: decoding as optimisation under several constraints (Kumar, Malmi, Severyn and Tsvetkov 2021)."""
