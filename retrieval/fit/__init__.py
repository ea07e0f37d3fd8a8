"""Learning from a user's examples: which words call for which step, and what `hybrid`'s signals are worth."""
