"""Seeded scenes with exact labels, metric depth and a right image. Start at `scenes`."""
