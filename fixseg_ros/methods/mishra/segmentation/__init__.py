"""The polar cut of Mishra and Aloimonos, section VI."""
