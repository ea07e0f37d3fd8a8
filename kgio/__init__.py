"""Not installed, and never imported: see `kgnli.io`.

A workspace that the first release built from a checkout links to this file, and DVC fails if that link dangles.
"""
