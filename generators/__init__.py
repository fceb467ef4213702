"""Text and graph generators: a plain library, with no Django."""
