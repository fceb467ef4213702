"""Renaming, editing and deleting. Each app says how its own things change, and how they follow other changes."""
