"""Laws that several kinds have in common."""
