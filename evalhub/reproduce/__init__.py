"""Rebuilds the tables of MuCoCO, COLD, Time Control and FlowGen, from public data and with nothing but the platform."""
