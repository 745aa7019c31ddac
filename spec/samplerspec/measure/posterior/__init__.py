"""Instruments for a sampler of a user's model, whose posterior the suite does not know."""
