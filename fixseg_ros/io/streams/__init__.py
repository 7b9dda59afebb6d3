"""Streams to frames: the pairing of recorded messages, and one frame builder for all."""
