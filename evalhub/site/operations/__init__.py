"""What an operator needs: the server's status, and backups."""
