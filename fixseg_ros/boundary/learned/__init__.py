"""The learned boundary map of `fused`: evidence on regions, and networks that judge it."""
