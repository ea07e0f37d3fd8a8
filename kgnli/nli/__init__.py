"""Pair data sets, and the models that learn from their augmented files."""
