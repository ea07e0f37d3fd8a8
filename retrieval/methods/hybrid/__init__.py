"""The `hybrid` method: its signals and their weights, which `retriever` puts together."""
