"""Tallies, rates and trends, for any cause."""
