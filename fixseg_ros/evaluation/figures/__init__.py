"""What remakes the manual's tables and pictures."""
