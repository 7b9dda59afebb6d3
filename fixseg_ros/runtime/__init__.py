"""Kernels, threads and timing: what it takes for Python to keep up with a camera."""
