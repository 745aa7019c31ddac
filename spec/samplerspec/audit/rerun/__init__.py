"""Running the listings again, and holding their stored outputs against the fresh ones."""
