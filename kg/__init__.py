"""Knowledge graphs: one reader per format, the graph store, and facts as sentences."""
