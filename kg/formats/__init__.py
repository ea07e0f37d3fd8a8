"""One module per KG format. `registry` lists them."""
