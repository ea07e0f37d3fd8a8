"""The vectors of a retrieval's facts, and what encoding them costs."""
