"""The sentence encoder, the vector cache and the FAISS index."""
