"""The default method. `chain.py` runs its stages."""
