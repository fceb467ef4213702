"""Graph generators and link scorers."""
