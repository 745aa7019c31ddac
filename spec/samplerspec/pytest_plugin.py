"""pytest front."""
