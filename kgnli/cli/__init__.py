"""The `kgnli` command. Commands import what is heavy only when they run, so `--help` and `show` are quick."""
