"""Tables as a graph, after W3C's Direct Mapping: rows are entities, columns properties, foreign keys relations."""
