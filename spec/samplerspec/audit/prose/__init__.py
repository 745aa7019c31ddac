"""The numbers in running text. Nothing here executes anything."""
