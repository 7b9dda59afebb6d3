"""Pictures of results and of each stage."""
