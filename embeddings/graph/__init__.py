"""KG embeddings on PyKEEN."""
