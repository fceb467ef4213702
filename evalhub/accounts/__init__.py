"""Accounts, their roles in benchmarks, their tokens and passwords. What a role allows is in benchmarks/access.py."""
