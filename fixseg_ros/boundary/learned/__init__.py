"""The learned boundary map of `fused`: evidence on a graph of regions, and networks that judge it."""
