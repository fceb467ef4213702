"""The members' pages and their forms. The rater's own page is in rating/."""
