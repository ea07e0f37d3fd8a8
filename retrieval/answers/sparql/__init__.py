"""The graph as RDF, and SPARQL on it."""
