"""Energies whose Boltzmann law can be drawn from exactly and mapped to a standard normal."""
