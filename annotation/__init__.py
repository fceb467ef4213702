"""Human judgment: campaigns, rating pages and imported ratings."""
