"""One self-contained HTML page on the finished runs."""
