"""What users bring: files, road networks and logs."""
