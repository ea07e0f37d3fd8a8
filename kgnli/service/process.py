"""The settings of a process that serves, and its end."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

# Each call into NumPy, torch or a socket gives up the GIL, and then waits this long for it behind a busy thread.
# A short request makes hundreds of such calls. Python's default is 25 times as long.
_SWITCH_SECONDS = 0.0002


@contextmanager
def as_a_server() -> Iterator[None]:
    """SIGTERM ends it as Ctrl+C does, and with status 0."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.setswitchinterval(_SWITCH_SECONDS)
    with suppress(KeyboardInterrupt):
        yield
    if any(thread.name.startswith("kgnli ") for thread in threading.enumerate()):
        exit_at_once()  # Its work cannot be stopped, and torch aborts if Python ends under it.


def exit_at_once(*_: object) -> NoReturn:
    """It loses nothing, since every stored file is written aside and then moved into place."""
    os._exit(0)
