"""The application: its routes, its page, and its start and end."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from kgnli.embeddings.hardware import Device
from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.service import browse_routes, model_routes
from kgnli.service.batcher import Batcher
from kgnli.service.catalogue import Catalogue, LoneFile
from kgnli.service.errors import handle_errors
from kgnli.service.guard import Access, Guard
from kgnli.service.models import Models

PAGE = Path(__file__).parent / "page"


def create_app(catalogue: Catalogue, access: Access, device: Device = "auto") -> FastAPI:
    batcher, models = Batcher(), Models(catalogue, device)
    unready: dict[str, str] = {} if isinstance(catalogue, LoneFile) else {"status": "loading"}

    def warm_up(_: list[None]) -> list[None]:
        try:
            models.warm_up(catalogue.retrieval(None))
            unready.clear()
            log.info("Ready")
        except InputError as error:
            unready["status"] = "failed"
            log.error("Examples can be browsed, but the first retrieval cannot run: %s", error)
        return [None]

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        warming = asyncio.create_task(batcher.run("warm up", [None] if unready else [], warm_up))
        yield
        warming.cancel()
        await asyncio.to_thread(batcher.close)

    app = FastAPI(
        title="kgnli",
        version=version("kgnli"),
        docs_url=None,  # These two pages fetch their scripts from elsewhere.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lifespan,
    )

    @app.get("/health")
    async def health() -> JSONResponse:
        """200 once the first retrieval can answer, and 503 before."""
        return JSONResponse(unready or {"status": "ok"}, 503 if unready else 200)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    app.include_router(model_routes.routes(catalogue, models, batcher))
    app.include_router(browse_routes.routes(catalogue))
    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_middleware(Guard, access=access)
    handle_errors(app)
    return app
