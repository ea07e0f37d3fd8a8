"""Trials: does a model that we do not train answer better with the retrieved facts than without?"""

if __name__ != "kgnli.trials":  # In a checkout, the folder's own name would give a second copy of each class.
    raise ImportError("Import this package as kgnli.trials.")
