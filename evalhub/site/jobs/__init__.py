"""The pages and endpoints that follow, cancel and retry jobs."""
