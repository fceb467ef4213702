"""A campaign's screens in the database: what they show, their slots, their checks, and what their answers become."""
