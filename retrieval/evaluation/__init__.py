"""Retrieval scored against gold facts."""
