"""One thin module per DVC stage, each with `run(workspace, name)`."""
