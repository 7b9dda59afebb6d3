"""The method of Kootstra and Kragic, as published. `chain.py` runs its stages."""
