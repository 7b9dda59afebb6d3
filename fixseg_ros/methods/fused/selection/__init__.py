"""Which of the proposed regions are objects."""
