"""Tables of any common kind, as records whose columns have been matched to roles."""
