"""Sampling, pooling and transport between populations, for any outcome."""
