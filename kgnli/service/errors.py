"""Every refusal is `{"detail": "the cause. The remedy."}`, with no path of the server's in it."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from kgnli.io.errors import InputError


class Refusal(InputError):
    def __init__(self, status: int, error: InputError, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(error.cause, error.remedy)
        self.status, self.headers = status, headers


def response_to(error: InputError) -> JSONResponse:
    refusal = error if isinstance(error, Refusal) else Refusal(422, error)
    return JSONResponse({"detail": str(refusal).encode(errors="replace").decode()}, refusal.status, refusal.headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    async def refused(_: Request, error: InputError) -> JSONResponse:
        return response_to(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, failure: RequestValidationError) -> JSONResponse:
        # A mistyped key also makes the right one missing; the typo is the one to report.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        place, inner = ".".join(map(str, error["loc"][1:])) or error["loc"][0], error.get("ctx", {}).get("error")
        if error["type"] == "json_invalid":
            return response_to(Refusal(400, InputError(f"the body is no JSON ({inner} at character {place})")))
        if isinstance(inner, InputError):
            return response_to(InputError(f"{place}: {inner.cause}", inner.remedy))
        return response_to(InputError(f"{place[:200]}: {error['msg']}", "/openapi.json describes each request."))
