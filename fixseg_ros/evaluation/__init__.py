"""Metrics, rendered scenes, training and the benchmark."""
