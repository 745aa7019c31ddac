"""From observations to verdicts, at error rates that hold whenever one stops. No physics."""
