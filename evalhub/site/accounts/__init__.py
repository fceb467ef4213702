"""The pages, endpoints and commands for accounts and members."""
