"""The routes that read finished trials."""

from typing import Literal

from fastapi import APIRouter

from kgnli.service.backend import Backend
from kgnli.service.bodies import Answer, Place, Size
from kgnli.trials.conditions import RETRIEVED


def routes(backend: Backend) -> APIRouter:
    router = APIRouter(prefix="/v1/trials")
    served = backend.served

    @router.get("")
    def trials() -> Answer:
        return {"trials": [{"name": name} for name in served.trials()]}

    @router.get("/{name}")
    def summary(name: str) -> Answer:
        """As `kgnli trial --json`, with `fixed` and `broken` as counts, and without the options."""
        found = served.trial(name).summary()
        shown = {key: value for key, value in found.items() if key not in ("options", "retrieval")}
        return shown | {key: len(found[key]) for key in ("fixed", "broken")}

    @router.get("/{name}/{change}")
    def changed(name: str, change: Literal["fixed", "broken"], start: Place = 0, limit: Size = 25) -> Answer:
        """The examples that facts fixed or broke. Each is its row with the facts, and its row under the control."""
        trial = served.trial(name)
        found = map(trial.example, (trial.fixed if change == "fixed" else trial.broken)[start : start + limit])
        return {"examples": [[rows[RETRIEVED], rows[trial.control]] for rows in found]}

    return router
