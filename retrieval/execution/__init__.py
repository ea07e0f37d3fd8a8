"""Retrieval for many pairs, in this process or on a cluster."""
