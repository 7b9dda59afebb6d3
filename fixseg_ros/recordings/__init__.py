"""Folders, videos and bags in, results out."""
