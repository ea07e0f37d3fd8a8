"""The application: its routes, its page, and its start and end."""

from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import FastAPI
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from kgnli.embeddings.hardware import Device
from kgnli.service import browse_routes, kg_routes, model_routes, tool_routes, trial_routes
from kgnli.service.backend import Backend
from kgnli.service.deadline import Deadline
from kgnli.service.errors import REFUSALS, handle_errors
from kgnli.service.guard import MCP_PATH, Access, Guard
from kgnli.service.served import Served

if TYPE_CHECKING:
    from kgnli.link_prediction import Embeddings

PAGE = Path(__file__).parent / "page"


def create_app(
    served: Served, access: Access, device: Device = "auto", embeddings: "Embeddings | None" = None
) -> FastAPI:
    backend = Backend(served, device, embeddings)
    app = FastAPI(
        title="kgnli",
        version=version("kgnli"),
        docs_url=None,  # These two pages fetch their scripts from elsewhere.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lambda _: backend.running(),
    )

    @app.get("/health")
    async def health() -> JSONResponse:
        """200 while the first retrieval can answer, and else 503. `detail` says what is wrong with a file."""
        found = backend.health()
        # This route needs no token, so where there is one it says nothing of the data.
        return JSONResponse(
            {"status": found["status"]} if access.token else found, 200 if found["status"] == "ok" else 503
        )

    @app.get("/v1/status", responses=REFUSALS)
    async def status() -> dict[str, str]:
        """What `/health` says, always with 200, and with `detail` behind a token too."""
        return backend.health()

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    for module in (model_routes, tool_routes, kg_routes, browse_routes, trial_routes):
        app.include_router(module.routes(backend), responses=REFUSALS)
    app.add_route(MCP_PATH, tool_routes.McpEndpoint(backend), include_in_schema=False)  # type: ignore[arg-type]
    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_middleware(Deadline)
    app.add_middleware(Guard, access=access)
    handle_errors(app)
    return app
