"""Scripted situations that the defaults must get right, each played from a seed."""
