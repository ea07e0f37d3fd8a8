"""Other frameworks' retrievers, each behind an extra."""
