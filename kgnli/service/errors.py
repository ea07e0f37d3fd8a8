"""Every refusal is `{"detail": "the cause. The remedy."}`."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from kgnli.io.errors import InputError
from kgnli.service.refusals import Refusal


class Refused(BaseModel):
    detail: str = Field(description="The cause, and then the remedy.")


# Unless a route describes 422 itself, FastAPI gives it the schema of errors that this service never sends.
REFUSALS: dict[int | str, dict[str, Any]] = {
    422: {"model": Refused, "description": "The request is not valid."},
    "default": {"model": Refused, "description": "Any other refusal."},
}


def response_to(error: InputError) -> JSONResponse:
    refusal = Refusal.of(error)
    return JSONResponse({"detail": refusal.text}, refusal.status, refusal.headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    async def refused(_: Request, error: InputError) -> JSONResponse:
        return response_to(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, failure: RequestValidationError) -> JSONResponse:
        # A mistyped key also makes the right one missing; the typo is the one to report.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        place = ".".join(map(str, error["loc"][1:])) or error["loc"][0]
        inner = error.get("ctx", {}).get("error")
        if error["type"] == "json_invalid":
            return response_to(Refusal(400, InputError(f"the body is no JSON ({inner} at character {place})")))
        if isinstance(inner, InputError):
            return response_to(InputError(f"{place}: {inner.cause}", inner.remedy))
        return response_to(InputError(f"{place[:200]}: {error['msg']}", "/openapi.json describes each request."))
