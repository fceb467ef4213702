"""Setting up campaigns, and deciding what they ask."""
