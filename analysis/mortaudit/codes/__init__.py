"""ICD codes, named code sets, method groups and age bands."""
