"""Embeddings of a whole graph, for what is similar and what is missing. `docs/embeddings.md` explains them."""
