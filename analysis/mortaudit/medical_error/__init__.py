"""Extrapolated death counts: their audit, and the re-analysis of medical error."""
