"""What an operator needs: backups and counts."""
