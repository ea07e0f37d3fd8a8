"""Reading tables and archives, atomic writes, and the error that users see. Knows nothing of KGs."""
