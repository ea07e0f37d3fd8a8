"""One module per retrieval method. `registry` lists them."""
