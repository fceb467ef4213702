"""Language models as judges: a local one, or one behind an OpenAI-compatible endpoint."""
