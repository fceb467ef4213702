"""Rebuilds the tables of MuCoCO, COLD and Time Control, from public data and with nothing but the platform."""
