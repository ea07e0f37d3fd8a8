"""Progress bars and logs, all on stderr."""

from __future__ import annotations

import logging
import sys
from typing import NoReturn

from tqdm import tqdm

log = logging.getLogger("kgnli")


def progress(label: str, total: int | None, unit: str) -> tqdm[NoReturn]:
    """A bar with the time left. Quick work shows none, and a log file gets a line every half minute."""
    live = sys.stderr.isatty()
    return tqdm(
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
