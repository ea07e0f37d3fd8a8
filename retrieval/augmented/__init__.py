"""The augmented parquet: its schema, and reading and filling it."""
