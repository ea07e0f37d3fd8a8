"""Apart from the schema of the params, which is slow to import."""

# DVC needs a file for every split. This one stands for a split that a data set lacks.
NO_SPLIT = ".kgnli/none"
