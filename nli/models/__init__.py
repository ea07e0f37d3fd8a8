"""One module per model. `registry` lists them."""
