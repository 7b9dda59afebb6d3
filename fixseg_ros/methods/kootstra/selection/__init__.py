"""Segment evaluation by Gestalt measures, sections III-C to IV of Kootstra et al."""
