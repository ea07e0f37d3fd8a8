"""Vectors: `text` encodes, caches and indexes sentences; `graph` trains KG embeddings."""

if __name__ != "kgnli.embeddings":  # In a checkout, the folder's own name would give a second copy of each class.
    raise ImportError("Import this package as kgnli.embeddings.")
