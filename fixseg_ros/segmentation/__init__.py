"""A region around each fixation."""
