"""What an adapter is, how one is found, and the one place that calls it."""
