"""The boundary map of Mishra and Aloimonos, section IV."""
