"""What laws and claims share: how a check is declared, what it works with, what it returns."""
