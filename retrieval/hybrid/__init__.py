"""The parts of the `hybrid` method, which `retrieval.methods.hybrid` puts together."""
