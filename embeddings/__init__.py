"""Vectors: `text` encodes, caches and indexes sentences; `graph` trains KG embeddings."""
