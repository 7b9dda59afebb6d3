"""How the view moves, and the geometry that one moving camera gives."""
