"""Training of the models that metrics and generators use."""
