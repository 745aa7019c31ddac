"""What can be read off a steered sampler with no sampling error.

A reading may fail only a declared scheme. Of any other sampler it may give a bound, or else it aims
an ordinary test, since a correct sampler can use its draws in ways that mislead it.
"""
