"""Moved to `kgnli.pipeline.grid`."""

from kgnli.pipeline.grid import all_cells, cells_of

__all__ = ["all_cells", "cells_of"]
