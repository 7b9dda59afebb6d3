"""Persistence and identities from frame to frame."""
