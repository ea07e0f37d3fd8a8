"""Knowledge graphs: one reader per format, the graph store, and facts as sentences."""

if __name__ != "kgnli.kg":  # In a checkout, the folder's own name would give a second copy of each class.
    raise ImportError("Import this package as kgnli.kg.")
