"""What the scores and ratings of a benchmark show. `options/` lists the reports, and `report.py` says what one is."""
