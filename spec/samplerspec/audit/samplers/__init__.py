"""Finding the author's own samplers and judging them. This runs in the worker process.

An error is raised only when no reasonable reading of the code is right.
"""
