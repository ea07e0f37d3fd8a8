"""Did the facts help? Statistics over seeds and pairs, their tables, and the page that is drawn from those."""
