"""What the pages, endpoints and commands of all uploads share."""
