"""Loads models, keeps them warm, and runs them. Everything that imports torch is here."""
