"""Supplying an adapter's random numbers, so that it becomes a function of its start and draws."""
