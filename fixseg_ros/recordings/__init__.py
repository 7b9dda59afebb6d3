"""Folders and videos in, results out."""
