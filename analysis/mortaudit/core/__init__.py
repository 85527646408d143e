"""Findings, results, errors, the result cache, disclosure control and the plot theme."""
