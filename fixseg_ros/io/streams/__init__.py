"""Streams to frames: one synchronizer and one frame builder, for the node and for bags."""
