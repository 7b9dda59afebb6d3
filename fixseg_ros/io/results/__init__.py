"""Results out: labels, overlays and objects.jsonl, in a folder that keeps other files safe."""
