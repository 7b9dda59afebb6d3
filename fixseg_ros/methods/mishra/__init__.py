"""The method of Mishra and Aloimonos, as published. `chain.py` runs its stages."""
