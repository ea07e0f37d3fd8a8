"""The questions that the ranker of queries is trained and measured on."""
