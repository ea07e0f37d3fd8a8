"""Text in, ranked facts out."""
