"""What a rater meets: the page, the handing out of screens, and the taking of answers."""
