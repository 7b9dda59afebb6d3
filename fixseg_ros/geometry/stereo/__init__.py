"""The geometry that a rectified pair gives."""
