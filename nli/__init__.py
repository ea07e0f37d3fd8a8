"""Pair data sets, and the models that learn from their augmented files."""

if __name__ != "kgnli.nli":  # In a checkout, the folder's own name would give a second copy of each class.
    raise ImportError("Import this package as kgnli.nli.")
