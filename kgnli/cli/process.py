"""How the process is set up, and how errors reach the user."""

import atexit
import gc
import logging
import sys
from collections.abc import Callable

from kgnli.cli.output import printable, tolerate_any_encoding
from kgnli.io.errors import InputError


def run(command: Callable[[], object]) -> None:
    # Importing torch and transformers makes a million lasting objects. Scanning them again and again costs seconds.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    tolerate_any_encoding()
    log = logging.getLogger("kgnli")
    log.handlers = [logging.StreamHandler()]
    log.propagate = False
    log.setLevel(logging.INFO)
    try:
        command()
    except (InputError, OSError) as error:
        if isinstance(error, OSError):
            error = InputError(
                error.strerror or str(error), "Check the path, its permissions and the free space.", file=error.filename
            )
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
