"""Experiments and laws that several kinds have in common."""
