"""The decoders. A module here holds a method's options and imports no torch; `loops/` has its algorithm."""
