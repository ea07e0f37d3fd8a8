"""Workspaces: their params, presets and DVC stages."""

if __name__ != "kgnli.pipeline":  # In a checkout, the folder's own name would give a second copy of each class.
    raise ImportError("Import this package as kgnli.pipeline.")
