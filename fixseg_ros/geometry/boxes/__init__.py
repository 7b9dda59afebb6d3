"""Oriented boxes, from masks and metric depth."""
