"""Backups and project archives: one zip format for rows and the files that they own."""
