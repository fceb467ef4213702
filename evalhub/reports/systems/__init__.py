"""Which system is better, and why."""
