"""Where objects end, and which side owns each boundary."""
