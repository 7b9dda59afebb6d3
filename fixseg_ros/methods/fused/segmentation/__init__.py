"""From fixations to sets of regions, and from those to exact masks."""
