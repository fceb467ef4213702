"""What a rater meets: screens, checks, and the taking of answers."""
