"""What every kind of benchmark shares: its tables, who may see them, and how uploads and corrections are planned."""
