"""Counts, rates, coverage, quality checks and release comparison."""
