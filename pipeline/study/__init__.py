"""A study: a grid of runs, trained through DVC."""
