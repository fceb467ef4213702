"""Rebuilds the tables of MuCoCO and COLD as leaderboards, from public data and with nothing but the platform."""
