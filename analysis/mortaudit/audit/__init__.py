"""The quality and coverage of a set of deaths, for any cause."""
