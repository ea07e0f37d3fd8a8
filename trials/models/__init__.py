"""The kinds of model that a trial can ask."""
