"""Text in, ranked facts out."""

if __name__ != "kgnli.retrieval":  # In a checkout, the folder's own name would give a second copy of each class.
    raise ImportError("Import this package as kgnli.retrieval.")
