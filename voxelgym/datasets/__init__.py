"""Writes episodes as datasets for offline learning."""
