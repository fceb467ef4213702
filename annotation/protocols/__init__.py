"""The ways of asking raters. Each is a class here, and a script in static/annotation/protocols/."""
