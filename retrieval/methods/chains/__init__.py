"""The `chains` method: walks from the entities that a text names, ranked by how well they account for its words."""
