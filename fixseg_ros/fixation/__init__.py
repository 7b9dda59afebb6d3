"""Points that probably lie inside objects."""
