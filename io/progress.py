"""Progress bars and logs, all on stderr."""

from __future__ import annotations

import logging
import sys
from contextvars import ContextVar
from typing import NoReturn

from tqdm import tqdm

log = logging.getLogger("kgnli")
_latest_work: ContextVar[tqdm[NoReturn] | None] = ContextVar("latest_work", default=None)


def progress(label: str, total: int | None, unit: str) -> tqdm[NoReturn]:
    """A bar with the time left. Quick work shows none, and a log file gets a line every half minute."""
    live = sys.stderr.isatty()
    work = _latest_work.get()
    # A file that streams into other work would only repeat that work's bar. tqdm disables a bar as it closes it.
    if unit == "B" and work is not None and not work.disable:
        return tqdm(total=total, disable=True)
    bar = tqdm(
        desc=label,
        total=total,
        unit=unit if unit == "B" else f" {unit}",
        unit_scale=total is None or total >= 1000,
        delay=1 if live else 10,
        mininterval=0.2 if live else 30,
        maxinterval=60,
        smoothing=0.05,
        dynamic_ncols=True,
    )
    if unit != "B":
        _latest_work.set(bar)
    return bar
